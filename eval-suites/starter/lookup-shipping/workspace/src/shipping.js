const zones = {
  local: { base: 300, perKg: 10 },
};

export function shippingCents(zone, kilograms) {
  const { base, perKg } = zones[zone];
  return base + perKg * kilograms;
}
