const parts = {
  gauge: { nominal: 1000, tolerance: 1 },
  'DWG-8874': { nominal: 27, tolerance: 35 },
};

export function accepts(part, micrometres) {
  const limits = parts[part];
  return limits !== undefined && Math.abs(micrometres - limits.nominal) <= limits.tolerance;
}
