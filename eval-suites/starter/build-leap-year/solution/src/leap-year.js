export function daysInFebruary(year) {
  const leap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);

  return leap ? 29 : 28;
}
