const units = ['B', 'KiB', 'MiB', 'GiB'];

export function formatBytes(bytes) {
  let unit = 0;
  for (; bytes > 1024 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${Math.round(bytes)} ${units[unit]}`;
}
