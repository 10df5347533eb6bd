export function minuteOf(hours, minutes) {
  return hours * 60 + minutes;
}

export function nextDeparture(now) {
  const [first, interval] = [413, 14];
  return first + Math.max(0, Math.ceil((now - first) / interval)) * interval;
}
