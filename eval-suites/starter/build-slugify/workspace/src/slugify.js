export function slugify(title) {
  const words = title.toLowerCase().match(/[a-z]+/g) ?? [];

  return words.join('-');
}
