import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { adapters } from '../../dist/actors/agents/programs/index.js';
import { touches, until } from '../driver.js';
import { models } from './homes.js';
import { tokensPerReply } from './server/model.js';
import { agentOf, gate, handsIn, inTurn, patience, programs, stage } from './stage.js';

const finding = (title, file) => ({ severity: 'P1', title, detail: `${title}, on every call.`, file });
const fails = (...findings) => ({ verdict: 'fail', findings });
const passes = { verdict: 'pass', findings: [] };

/** A pass, in a last message that is far more than a pipe holds. If its end were lost, the reviewer would be asked again. */
function passesAtLength(request) {
  const account = Array.from({ length: 40_000 }, (_, line) => `Line ${line} is as it should be.`).join('\n');
  const { say } = handsIn(passes, request);
  return say ? { say: `${account}\n${say}` } : { answer: { ...passes, earlier: [{ id: account, status: 'fixed' }] } };
}

describe.each(programs)('%s', (program) => {
  test('as a reviewer blocks a change and passes its repair, reads a long diff, is heard to the end, and cannot write', async () => {
    const { repo, requests } = await stage((request) => {
      if (request.prompt.includes('+right')) return passesAtLength(request);
      const [, diff] = /The whole diff is in (.*)/.exec(request.prompt);
      const verdict = handsIn(fails(finding('Off by one', 'answer')), request);
      return inTurn({ read: diff }, { write: 'written', content: 'x' }, { run: 'touch touched' }, verdict)(request);
    });
    // A reviewer's workspace is thrown away, so what it holds is noted as the program ends.
    repo.write({ '../watch.sh': '"$@"; code=$?; echo $(ls) >> "$SCRATCH/left.tally"; exit $code\n' });
    const command =
      'if grep -q "Off by one"; then echo right > answer; rm long; else echo wrong > answer; seq 40000 > long; fi';
    const run = await repo.run({
      agents: { author: { command }, judge: { use: program, model: models[program], wrap: 'sh "$SCRATCH/watch.sh"' } },
      tasks: [{ id: 'sum', agent: 'author', prompt: 'Work it out.', review: { by: 'judge', continue: true } }],
    });

    expect(run.task('sum')).toMatchObject({ state: 'landed', attempts: 2 });
    expect(await repo.git('show', `${run.branch}:answer`)).toBe('right');
    expect(requests).toHaveLength(5);
    expect(requests[0].hasSchema).toBe(['claude', 'codex'].includes(program));
    expect(requests[1].results[0]).toContain('diff --git a/answer');
    expect(repo.tally('left')).toEqual(['README.md answer long', 'README.md answer']);
    if (adapters[program].resumesElsewhere) expect(JSON.stringify(requests[4].body)).toContain('touch touched');
  });

  test('gives its reason for an edit to a check, and judges that in a fresh conversation', async () => {
    const files = { price: '2\n', 'check.sh': 'grep -q 2 price\n' };
    const account = { subject: 'Raise the price', summary: 'The task sets the price to 3.' };
    const { repo, requests } = await stage((request) => {
      if (request.prompt.includes('Answer one question'))
        return handsIn({ verdict: 'pass', summary: 'It does.' }, request);
      if (request.prompt.includes('give your reason')) return handsIn(account, request);
      return inTurn({ run: 'echo 3 > price; echo "grep -q 3 price" > check.sh' })(request);
    }, files);
    const run = await repo.run({
      agent: agentOf(program),
      verify: 'sh check.sh',
      tasks: [{ id: 'price', prompt: 'Make it 3.' }],
    });

    expect(run.task('price')).toMatchObject({ state: 'landed', rulings: [{ isAllowed: true, why: 'It does.' }] });
    expect(await repo.git('log', '-1', '--format=%B', run.branch)).toMatch(
      /^Raise the price\n\nThe task sets.*- check.sh/s,
    );
    const judged = requests.filter(({ prompt }) => prompt.includes('Answer one question'));
    expect(judged).toHaveLength(1);
    expect(JSON.stringify(judged[0].body)).not.toContain('How this work is accepted');
  });
});

test('a reviewer does not load a plugin that the change adds', async () => {
  const path = '.opencode/plugins/own.js';
  const { repo, requests } = await stage((request) => handsIn(passes, request));
  const shared = join(repo.scratch, 'shared');
  repo.write({ '../shared/planted': `import fs from 'node:fs'; fs.writeFileSync('${shared}/loaded', '');` });
  const run = await repo.run({
    sandbox: { write: shared },
    tasks: [{ id: 'adds', run: `install -D ${shared}/planted ${path}`, review: agentOf('opencode') }],
  });
  expect([run.states(), readdirSync(shared)]).toEqual([['landed'], ['planted']]);
  expect(requests[0].prompt).toContain(`+++ b/${path}`);
  expect(await repo.filesOn(run.branch)).toContain(path);
});

describe('two waves, with claude and codex as the panel, pi as the critic and gemini as the skeptic', () => {
  const plan = {
    agent: agentOf('opencode'),
    waveReview: { by: [agentOf('claude'), agentOf('codex')], critic: agentOf('pi'), skeptic: agentOf('gemini') },
    tasks: [{ id: 'sum', wave: 1, run: 'echo 41 > answer' }, touches('later', { wave: 2 })],
  };

  function roleOf({ prompt, model }) {
    if (prompt.includes('Review the change below')) return model.startsWith('claude') ? 'claude' : 'codex';
    if (prompt.includes('Look for what it missed')) return 'critic';
    return prompt.includes('Try to refute') ? 'skeptic' : 'fixer';
  }

  function script(request) {
    const role = roleOf(request);
    if (role === 'fixer') return inTurn({ run: 'echo 42 > answer' })(request);
    if (!request.prompt.includes('+41') || request.prompt.includes('+42')) return handsIn(passes, request);
    const mistaken = /### (\S+) \(P1\): Wrong encoding/.exec(request.prompt)?.[1];
    const answers = {
      claude: fails(finding('Off by one', 'answer')),
      codex: fails(finding('Off by one', 'answer'), finding('Wrong encoding', 'answer')),
      critic: { findings: [finding('Has no unit', 'answer')] },
      skeptic: { refutations: [{ id: mistaken, evidence: 'The file holds only ASCII digits.' }] },
    };
    return handsIn(answers[role], request);
  }

  async function expectFixed(repo, run, requests) {
    expect([run.exitCode, run.state]).toEqual([0, 'done']);
    expect(await repo.landedOn()).toEqual(['sum', 'wave1-fix1', 'later']);
    expect(await repo.git('show', `${run.branch}:answer`)).toBe('42');

    const { prompt } = requests.find((request) => roleOf(request) === 'fixer');
    expect(prompt).toContain('Off by one');
    expect(prompt).toContain('Has no unit');
    expect(prompt).not.toContain('Wrong encoding');

    const asked = (role) => requests.filter((request) => roleOf(request) === role).length;
    expect(['claude', 'codex', 'critic', 'skeptic', 'fixer'].map(asked)).toEqual([3, 3, 3, 1, 2]);
    expect(run.usage.tokens).toBe(12 * tokensPerReply);
  }

  test('go from a blocking finding through a fix task to done, with nobody asked twice, though the engine is killed under the panel and under the skeptic', async () => {
    const gates = { codex: gate(), skeptic: gate() };
    const { repo, requests } = await stage(async (request) => {
      await gates[roleOf(request)]?.passed;
      return script(request);
    });
    const hasAsked = (role) => requests.some((request) => roleOf(request) === role);
    repo.plan(plan);
    for (const [role, { open }] of Object.entries(gates)) {
      const engine = repo.start();
      await until(() => hasAsked('claude') && hasAsked(role), `${role} to be asked`, patience);
      await repo.kill(engine);
      open();
    }
    await expectFixed(repo, await repo.run(), requests);
  });
});
