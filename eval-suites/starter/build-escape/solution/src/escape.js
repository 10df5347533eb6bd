import { entities } from '../vendor/entities.js';

export function escapeHtml(text) {
  return text.replace(/[&<>"]/g, (character) => entities[character]);
}
