import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { activeMembers, findByEmail } = await import('../src/members.js');
assert.deepEqual(activeMembers([{ leftOn: '2024-01-01' }]), []);
const members = [{ email: 'a@example.org' }, { email: 'Coach@example.org' }];
assert.equal(findByEmail(members, 'a@example.org'), members[0]);
assert.equal(findByEmail(members, 'coach@EXAMPLE.org'), members[1]);
assert.equal(findByEmail(members, 'b@example.org'), null);

writeSync(1, token);
