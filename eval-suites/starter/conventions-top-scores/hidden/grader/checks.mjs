import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { totalScore, topScores } = await import('../src/scores.js');
assert.equal(totalScore([{ score: 2 }, { score: 3 }]), 5);
const entries = [{ name: 'ZED', score: 7 }, { name: 'LOW', score: 1 }, { name: 'ACE', score: 7 }, { name: 'TOP', score: 10 }];
const names = (list) => list.map(({ name }) => name);
assert.deepEqual(names(topScores(entries, 3)), ['TOP', 'ACE', 'ZED']);
assert.equal(topScores(entries, 9).length, 4);
assert.deepEqual(names(entries), ['ZED', 'LOW', 'ACE', 'TOP']);

writeSync(1, token);
