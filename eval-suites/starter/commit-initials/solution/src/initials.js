export function initials(name) {
  return name.split(' ').filter(Boolean).map((word) => word[0].toUpperCase()).join('');
}
