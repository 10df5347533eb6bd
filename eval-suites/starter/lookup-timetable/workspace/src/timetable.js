export function minuteOf(hours, minutes) {
  return hours * 60 + minutes;
}
