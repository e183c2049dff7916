import { expect, test } from '@jest/globals';
import { observeBilling } from '../../../dist/actors/setup/billing.js';
import { judgeSpace } from '../../../dist/actors/setup/disk.js';
import { repoWith, tallies, touches, waitsAt } from '../../driver.js';
import { leftoversIn, nothingLeft, onlyOnPath } from './fake-path.js';

const at = (level, { observations }) => observations.filter((each) => each.level === level);
const topics = (observations) => observations.map(({ topic }) => topic);

test('a sound project passes, with its hooks tried, warnings of uncommitted instructions and a key, and nothing is left', async () => {
  const repo = await repoWith({
    '.gitignore': '.env\ninstalled\n',
    '.husky/pre-commit': 'test -e installed',
    'AGENTS.md': 'Old.',
  });
  repo.write({ '.husky/_/.gitignore': '*', '.husky/_/pre-commit': '', '.husky/_/commit-msg': '', '.env': '' });
  repo.write({ 'CLAUDE.md': '', 'AGENTS.md': 'New.', 'notes/cart.md': '', 'notes/other.md': '' });
  onlyOnPath(repo, {
    claude: `${tallies('claude', '$*')}; echo '2.1.358 (Claude Code)'`,
    signer: `cat > /dev/null; ${tallies('signed', 'once')}; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature`,
  });
  await repo.sh('git config core.hooksPath .husky/_; git config commit.gpgSign true; git config gpg.program signer');
  repo.env.ANTHROPIC_API_KEY = 'sk-not-to-be-shown';
  const tasks = [{ id: 'cart', prompt: 'Follow notes/cart.md.' }];
  repo.plan({ agent: 'claude', copy: '.env', setup: 'cp .env installed', verify: 'test -e installed', tasks });
  const before = await repo.git('status', '--porcelain', '--ignored');

  const { exitCode, json, stdout, stderr } = await repo.ashore('doctor', '--json');
  expect([exitCode, json.ok]).toEqual([0, true]);
  expect(at('warning', json)).toMatchObject([
    { message: expect.stringMatching(/: CLAUDE.md, notes\/cart.md\.$/) },
    { message: expect.stringMatching(/changes to AGENTS.md\.$/) },
    { message: expect.stringMatching(/^ANTHROPIC_API_KEY is set.*not to a subscription/) },
  ]);
  expect(topics(at('ok', json)).join(' ')).toBe(
    'plan git identity signing branch setup check disk hooks sandbox agent',
  );
  expect(json.parts).toContainEqual({ topic: 'check', doing: 'running `test -e installed`', ms: expect.any(Number) });
  expect(stderr).toContain('claude 2.1.358');
  expect(stdout + stderr).not.toContain('sk-not');
  expect([repo.tally('claude'), repo.tally('signed')]).toEqual([['--version'], ['once']]);
  expect(await leftoversIn(repo)).toEqual(nothingLeft);
  expect(await repo.git('status', '--porcelain', '--ignored')).toBe(before);
});

test('every failure is reported at once, each with a remedy, and a key that a check prints is hidden', async () => {
  const repo = await repoWith();
  repo.write({ 'my-agent': '' });
  onlyOnPath(repo, { gemini: 'echo broken install; exit 1' });
  await repo.sh('git config commit.gpgSign true; git config gpg.program false');
  repo.env.CODEX_API_KEY = 'sk-not-to-be-shown';
  repo.plan({
    sandbox: { env: 'CODEX_API_KEY' },
    verify: ['echo "bad key $CODEX_API_KEY"; exit 3', 'test -e my-agent'],
    agents: { mine: { command: './my-agent --fast' } },
    tasks: ['codex', 'gemini', 'mine'].map((agent) => ({ id: agent, agent, prompt: 'Work.' })),
  });
  const { exitCode, json, stdout, stderr } = await repo.ashore('doctor', '--json');
  expect([exitCode, json.ok]).toEqual([2, false]);
  expect(at('failure', json)).toMatchObject([
    { topic: 'signing', remedy: expect.stringContaining('git commit -S') },
    { topic: 'check', evidence: 'bad key [masked CODEX_API_KEY]', remedy: expect.stringContaining('baseMayFail') },
    { topic: 'check', message: expect.stringContaining('test -e my-agent') },
    { topic: 'agent', remedy: expect.stringContaining('@openai/codex') },
    { topic: 'agent', evidence: 'broken install', remedy: expect.stringContaining('gemini-cli') },
    { topic: 'agent', message: expect.stringContaining('./my-agent'), remedy: expect.stringContaining('commit it') },
  ]);
  expect(stdout + stderr).not.toContain('sk-not');
  expect(await leftoversIn(repo)).toEqual(nothingLeft);
});

test("a command's program is looked for behind its variables, and nothing in the command is run", async () => {
  const repo = await repoWith({ 'bin/mine': '' });
  await repo.sh('chmod +x bin/mine; git commit -qam "Make it executable"');
  onlyOnPath(repo);
  const missing = [
    'FOO=1 ./nope.sh',
    `A="b c" D='e f' nope`,
    'env A=1 ./nope.sh',
    'export A=1; exec "./no pe"',
    './bin',
  ];
  const sound = ['FOO=1 ./bin/mine', 'PATH="bin:$PATH" mine<in', `A="$(${tallies('started', 'once')})" ./bin/mine`];
  const agents = Object.fromEntries([...missing, ...sound].map((command, index) => [`a${index}`, { command }]));
  repo.plan({ agents, tasks: Object.keys(agents).map((agent) => ({ id: agent, agent, prompt: 'Work.' })) });
  const { json } = await repo.ashore('doctor', '--json');
  const seen = json.observations.filter(({ topic }) => topic === 'agent');
  expect(seen.map(({ level }) => level)).toEqual([...missing.map(() => 'failure'), ...sound.map(() => 'ok')]);
  expect(seen[0].message).toContain('starts ./nope.sh');
  expect(seen.at(-1).message).toContain('neither looked for');
  expect(repo.tally('started')).toEqual([]);
});

test('with no plan, no identity and no commit, each is named', async () => {
  const repo = await repoWith(null);
  onlyOnPath(repo);
  await repo.sh('git config --global --unset user.email; git config user.useConfigOnly true');
  const { exitCode, stdout } = await repo.ashore('doctor');
  expect(exitCode).toBe(2);
  expect(stdout).toMatch(/✗ plan .*ashore init.*✗ identity .*git config.*✗ branch .*no commits.*3 failures/s);
});

test('the worktree and its jobs go after a signal, and after a kill they go at the next call', async () => {
  const repo = await repoWith();
  onlyOnPath(repo);
  repo.plan({ setup: waitsAt('setup'), tasks: [touches('a')] });
  const killed = repo.start(['doctor']);
  const orphan = await repo.reached('setup');
  await repo.kill(killed);

  const stopped = repo.start(['doctor']);
  const job = await repo.reached('setup', 2);
  stopped.kill('SIGINT');
  expect((await stopped).exitCode).toBe(130);
  expect(repo.processes().filter(({ pid }) => pid === orphan || pid === job)).toEqual([]);
  expect(await leftoversIn(repo)).toEqual(nothingLeft);
});

test.each([
  ['claude', undefined, {}, 'ok', /own login/],
  ['claude', undefined, { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: 'x' }, 'ok', /uses your subscription/],
  ['claude', undefined, { ANTHROPIC_API_KEY: 'x', CLAUDE_CODE_OAUTH_TOKEN: 'x' }, 'warning', /^ANTHROPIC_API_KEY/],
  ['claude', undefined, { ANTHROPIC_API_KEY: 'x', CLAUDE_CODE_USE_BEDROCK: '1' }, 'ok', /Bedrock/],
  ['pi', 'openai/gpt', { ANTHROPIC_API_KEY: 'x' }, 'ok', /own login/],
  ['opencode', 'anthropic/opus', { ANTHROPIC_API_KEY: 'x' }, 'warning', /^ANTHROPIC_API_KEY/],
])('who pays for %s with the model %s and %j', (program, model, env, level, words) => {
  expect(observeBilling(program, model, env)).toMatchObject({ level, message: expect.stringMatching(words) });
});

test('too little space for every job is a warning, and too little for one task is a failure', () => {
  const plan = { jobs: 4, tasks: Array(10) };
  expect([700, 699, 99].map((free) => judgeSpace(plan, 100, free).level)).toEqual(['ok', 'warning', 'failure']);
});
