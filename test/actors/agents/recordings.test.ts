import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { emptyTranscript } from '../../../dist/actors/agents/programs/adapter.js';
import { adapters } from '../../../dist/actors/agents/programs/index.js';

// What the real programs printed against the scripted server. To record it again: npm run record:agents

const programs = Object.keys(adapters);
const now = new Date(2030, 0, 15, 8, 0).getTime();

function replay(name, given = {}) {
  const events = readFileSync(new URL(`../../fixtures/agent-events/${name}.jsonl`, import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const { exit } = events.pop();
  const transcript = { ...emptyTranscript(), ...given };
  const reader = adapters[name.split('/')[0]].reader(transcript, () => now);
  for (const event of events) reader.read(event);
  if (!name.endsWith('sigterm')) reader.end(exit, '');
  return { ...transcript, exit };
}

test.each([
  ['claude', 0.0008],
  ['codex', undefined],
  ['gemini', undefined],
  ['opencode', 0.0012],
  ['pi', 0.0012],
])('a success of %s gives its message and what it says that it spent', (program, usd) => {
  const transcript = replay(`${program}/success`);
  expect(transcript).toMatchObject({ exit: 0, hasSucceeded: true, message: 'Done: wrote hello.txt', tokens: 240 });
  expect(transcript.usd).toEqual(usd && expect.closeTo(usd, 6));
});

test.each(programs)('%s, when it is stopped, has named its conversation and has not succeeded', (program) => {
  expect(replay(`${program}/sigterm`)).toMatchObject({ conversation: expect.any(String), hasSucceeded: false });
});

test.each([
  ...['claude', 'codex', 'opencode', 'pi'].flatMap((program) => {
    const exit = program === 'pi' ? 0 : 1;
    return [
      [`${program}/401`, exit, { kind: 'login' }],
      [`${program}/429`, exit, { kind: 'limit' }],
      [`${program}/500`, exit, { kind: 'fault' }],
    ];
  }),
  ['claude/429-usage-limit', 1, { kind: 'limit', resetAt: Date.UTC(2030, 0, 22, 12, 5) }],
  ['claude/529', 1, { kind: 'fault' }],
  ['claude/max-turns', 1, { kind: 'failed', message: 'Reached maximum number of turns (2)' }],
  ['codex/429-usage-limit', 1, { kind: 'limit', resetAt: new Date(2030, 0, 22, 12, 6).getTime() }],
  ['gemini/401', 145, { kind: 'login' }],
  ['gemini/429', 173, { kind: 'limit' }],
  ['gemini/429-usage-limit', 173, { kind: 'limit', resetAt: now + 3_600_000 }],
  ['gemini/500', 244, { kind: 'fault' }],
])('%s has exit code %i, and is %j', (name, exit, trouble) => {
  expect(replay(name)).toMatchObject({ exit, hasSucceeded: false, trouble });
});

test('the answer of claude to a schema comes apart from its message', () => {
  expect(replay('claude/structured-output').structured).toEqual({ ok: true });
});

test('claude counts the reply that crossed its limit, and has failed only if ashore did not set that limit', () => {
  expect(replay('claude/max-budget', { isCapped: true })).toMatchObject({ tokens: 240, trouble: { kind: 'spent' } });
  expect(replay('claude/max-budget').trouble.kind).toBe('failed');
});
