export function daysInFeb
