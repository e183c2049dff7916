import { RequestError } from '@agentclientprotocol/sdk';
import { expect, test } from '@jest/globals';
import { knownProgramIn, soughtOnPath } from '../../../dist/actors/agents/acp/command.js';
import { TurnSpend } from '../../../dist/actors/agents/acp/spend.js';
import { troubleOf } from '../../../dist/actors/agents/acp/troubles.js';
import { emptyTranscript } from '../../../dist/actors/agents/programs/adapter.js';
import { UsageCounter } from '../../../dist/actors/agents/programs/usage.js';

test.each([
  ['goose acp', 'goose', 'goose'],
  ['exec qwen --acp', 'qwen', 'qwen'],
  ["exec '/opt/my tools/copilot' --acp", 'copilot', undefined],
  ['npx -y @agentclientprotocol/claude-agent-acp@1.2.3', 'claude', 'npx'],
  ['PATH=/opt/bin codex-acp', 'codex', undefined],
  ['cd web && agent acp', 'cursor', undefined],
  ['./agent acp', undefined, undefined],
  ['mine --provider gemini', undefined, 'mine'],
])('the command %s starts %s, and needs %s on the PATH', (command, program, sought) => {
  expect([knownProgramIn(command), soughtOnPath(command)]).toEqual([program, sought]);
});

test.each([
  [429, 'Refused\nSuggested retry after 3600s.', undefined, { kind: 'limit', resetAt: 3600_000 }],
  [-32003, 'Used up', { resetsAt: '1970-01-01T00:01:00Z' }, { kind: 'limit', resetAt: 60_000 }],
  [-32603, 'Internal error', { codexErrorInfo: 'usageLimitExceeded' }, { kind: 'limit' }],
  [400, 'API key not valid. Please pass a valid API key.', undefined, { kind: 'login' }],
  [-32603, 'Internal error: invalid x-api-key', undefined, { kind: 'login' }],
  [-32603, 'Internal error', 'fetch failed', { kind: 'fault', message: 'Internal error: fetch failed' }],
  [-32603, 'Internal error: cannot parse /work-429/a.ts', undefined, { kind: 'failed' }],
])('error %d, %j', (code, message, data, trouble) => {
  expect(troubleOf(new RequestError(code, message, data), 0)).toMatchObject(trouble);
});

const turn = { totalTokens: 1100, outputTokens: 100, cachedReadTokens: 600 };

test.each([
  ['include the cached ones', [], { ...turn, inputTokens: 1000 }, [400, 600]],
  ['leave the cached ones out', [], { ...turn, inputTokens: 400 }, [400, 600]],
  ['cover every request', [300, 700], { ...turn, inputTokens: 400 }, [400, 600]],
  ['cover only the last request', [500, 1100], { ...turn, inputTokens: 400 }, [900, 600]],
  ['are missing', [500, 700], undefined, [700, 500]],
])("a turn's input tokens that %s are counted once", (_, contexts, usage, [input, cachedInput]) => {
  const transcript = emptyTranscript();
  const counter = new UsageCounter(transcript);
  const spend = new TurnSpend(transcript, counter);
  for (const [index, used] of contexts.entries()) {
    if (index > 0) spend.nextRequest();
    spend.update({ used, size: 1e6, cost: { amount: 40, currency: 'credits' } });
  }
  spend.end(usage);
  expect([counter.tokens, transcript.usd]).toMatchObject([{ input, cachedInput }, undefined]);
});
