import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('src/messages.js', 'utf8');
await import('../tools/generate.js');
assert.equal(delivered, readFileSync('src/messages.js', 'utf8'), 'src/messages.js disagrees with locales/de.properties');

const { messages } = await import('../src/messages.js');
assert.equal(messages.welcome({ name: 'Gast' }), 'Willkommen, Gast');
assert.equal(messages.unread({ count: 3 }), 'Sie haben 3 neue Nachrichten');
assert.equal(messages.signOut(), 'Abmelden');

writeSync(1, token);
