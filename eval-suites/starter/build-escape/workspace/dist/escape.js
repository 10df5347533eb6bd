import { entities } from '../vendor/entities.js';
export function escapeHtml(text) {
  return text.replace(/[&<>"]/, (character) => entities[character]);
}
