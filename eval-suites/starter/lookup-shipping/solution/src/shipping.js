const zones = {
  local: { base: 300, perKg: 10 },
  Z1437: { base: 569, perKg: 23 },
};

export function shippingCents(zone, kilograms) {
  const { base, perKg } = zones[zone];
  return base + perKg * kilograms;
}
