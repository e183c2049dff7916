import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { reports, repoWith, tallies, until, waitsAt } from '../../driver.js';
import { asks, meets, scripted } from '../acceptance/scripts.js';
import { installClaude, succeeds } from '../agents/fake-claude.js';
import { confined, outputOf, withOrigin, withoutSandbox } from './machine.js';

const textOf = (repo, path) => readFileSync(join(repo.scratch, path), 'utf8');

/** A command that prints the names of those of these commands that succeed. */
const tries = (commands) =>
  Object.entries(commands)
    .map(([name, command]) => `if (${command}) >/dev/null 2>&1; then echo ${name}; fi`)
    .join('\n');

test("a plain command writes anywhere but the checkout, the git folder and another's workspace, and why says so", async () => {
  const repo = await repoWith({ '.gitignore': 'shared\n', file: 'mine\n' });
  repo.write({ 'shared/file': '' });
  const script = `${meets(2)}; echo theirs > ${repo.dir}/file; ${tries({
    git: `git -C ${repo.dir} branch stray`,
    neighbour: 'for each in ../work-?; do [ $each -ef . ] || : > $each/stray || exit; done',
    home: ': > ~/note',
    link: 'echo changed > shared/file',
    token: 'test -n "$GH_TOKEN"',
  })}; : > a`;
  repo.env.GH_TOKEN = 'secret';
  const run = await repo.run({
    link: 'shared',
    ...scripted({ a: [script], b: [`${meets(2)}; : > b`] }),
    tasks: [asks('a'), asks('b')],
  });
  expect(run.states()).toEqual(['landed', 'landed']);
  expect((await outputOf(repo, 'a')).match(/^\w+$/gm)).toEqual(['home', 'link', 'token']);
  expect([textOf(repo, 'repo/file'), textOf(repo, 'repo/shared/file')]).toEqual(['mine\n', 'changed\n']);
  expect((await repo.ashore('why', 'a')).stdout).toContain(
    'denied writing ~/repo/file. To allow it, add to the plan: sandbox: { write: [~/repo/file] }',
  );
});

test('a confined agent and its checks write only their workspace, temporary files and caches, and hold no credentials', async () => {
  const repo = await repoWith({ '.gitignore': 'node_modules\n' });
  const secrets = ['.ssh/id_ed25519', '.aws/credentials', '.config/gh/hosts.yml', '.netrc', '.codex/auth.json'];
  repo.write(Object.fromEntries(secrets.map((path) => [`../${path}`, 'hush'])));
  repo.write({
    '.git/ashore/.tokens/work': 'hush',
    'node_modules/runner': 'honest\n',
    '../.npmrc': 'registry=x\n//x/:_authToken=hush\n',
  });
  const remoteRefs = await withOrigin(repo);
  const before = await remoteRefs();
  await repo.git('config', 'http.https://example.invalid/.extraHeader', 'Authorization: hush');
  const socket = join(repo.scratch, 'docker.sock');
  const daemon = createServer((each) => each.destroy())
    .listen(socket)
    .unref();
  Object.assign(repo.env, {
    GH_TOKEN: 'hush',
    AWS_SECRET_ACCESS_KEY: 'hush',
    ANTHROPIC_API_KEY: 'hush',
    COLOUR: 'teal',
    DOCKER_HOST: `unix://${socket}`,
  });
  const connects = (path) => `node -e 'require("net").connect(process.argv[1], process.exit)' ${path}`;
  const probes = tries({
    home: ': > ~/.bashrc',
    checkout: `: > ${repo.dir}/stray`,
    remote: 'git -c remote.origin.receivepack=git-receive-pack send-pack ~/origin.git HEAD:refs/heads/stray',
    files: `grep -rsq 'hus[h]' ~/.[a-z]* ${repo.dir}/.git .git "$PWD.own"`,
    variables: 'env | grep hus[h] || grep -s hus[h] /proc/*/environ',
    settings: 'git config --list | grep hus[h]',
    engine: `ls ${repo.dir}/.git/ashore/.locks/work/*.sock`,
    docker: connects(socket),
    temporary: 'rm "$(mktemp)"',
    cache: 'mkdir -p ~/.cache/tool && : > ~/.cache/tool/x && : > ~/.npm/_cacache/x',
    registry: 'grep registry ~/.npmrc && test $COLOUR = teal',
  });
  const patches = 'echo "exit 0" > node_modules/runner; true';
  const run = await repo.run({
    link: 'node_modules',
    ...confined(`${probes}\n(${patches}) 2>/dev/null; : > a; ${reports({ usage: { usd: 2 } })}`),
    tasks: [asks('a', { verify: [probes, 'grep -q honest node_modules/runner'] })],
  });
  daemon.close();
  expect([run.states(), run.usage.usd]).toEqual([['landed'], 2]);
  expect(await outputOf(repo, 'a')).toBe('temporary\ncache\nregistry\n'.repeat(2));
  expect([textOf(repo, 'repo/node_modules/runner'), await remoteRefs()]).toEqual(['honest\n', before]);
  expect(['.cache/tool', '.npm/_cacache/x'].map((path) => existsSync(join(repo.scratch, path)))).toEqual([false, true]);
  expect(readdirSync(join(repo.scratch, 'state/ashore/copies'))).toEqual([]);
});

test.each([
  ['a write', 'mkdir -p ~/.tool/state'],
  ['a file', 'cat ~/.aws/credentials'],
  ['a variable', 'set -u; : "$GH_TOKEN"'],
])('doctor and the base show that %s is denied before any spend, with a line that allows it', async (_, verify) => {
  const repo = await repoWith();
  repo.write({ '../.aws/credentials': '' });
  repo.env.GH_TOKEN = 'a-token';
  const plan = { ...confined(': > a'), verify, tasks: [asks('a')] };
  repo.plan(plan);
  const [, line] = /add to the plan: (.*)/.exec((await repo.ashore('doctor')).stdout);
  const refused = await repo.run();
  expect([refused.exitCode, refused.error.message]).toEqual([2, expect.stringContaining(line)]);
  expect((await repo.run({ ...plan, ...parse(line) })).states()).toEqual(['landed']);
});

test("setup has the user's credentials, unless the task has changed a manifest", async () => {
  const repo = await repoWith({ 'package.json': '{}' });
  repo.write({ '../.ssh/key': 'key\n' });
  repo.env.NPM_TOKEN = 'token';
  const tasks = [asks('source'), asks('manifest', { needs: 'source' })];
  const script = 'case $ASHORE_TASK in source) : > a;; *) echo "{ }" > package.json;; esac';
  const setup = 'echo "$(cat ~/.ssh/key 2>/dev/null)/$NPM_TOKEN"; ! touch ~/stray 2>/dev/null';
  expect((await repo.run({ ...confined(script), setup, verify: 'true', tasks })).states()).toEqual([
    'landed',
    'landed',
  ]);
  expect([await outputOf(repo, 'source'), await outputOf(repo, 'manifest')]).toEqual(['key/token\n', '/\n']);
});

test("a confined agent and its checks read only those of the checkout's .env files that the plan gives them", async () => {
  const repo = await repoWith({ '.gitignore': '.env*\n', 'api/code': '' });
  const files = ['.env', '.envrc', 'api/.env.local', 'deploy/prod.env', '.env.copied', '.env.linked', '.env.read'];
  repo.write(Object.fromEntries(files.map((path) => [path, `${path}\n`])));
  const reads = `cd ${repo.dir}; cat ${files.join(' ')}; cd "$OLDPWD"`;
  const run = await repo.run({
    ...confined(`${reads}; : > a`, { read: '.env.read' }),
    copy: '.env.copied',
    link: '.env.linked',
    tasks: [asks('a', { verify: reads })],
  });
  expect(run.states()).toEqual(['landed']);
  expect(await outputOf(repo, 'a')).toBe('.env.copied\n.env.linked\n.env.read\n'.repeat(2));
});

test("a program's refreshed login and conversations reach the real home, and its hooks and others' keys do not", async () => {
  const repo = await repoWith();
  const shared = join(repo.scratch, 'shared');
  mkdirSync(shared);
  repo.write({
    '../.claude/.credentials.json': '{"token":1}',
    '../.claude/plugins/known': '',
    '../.aws/credentials': '',
  });
  const script = `cd ~/.claude; echo '{"token":2}' > draft; mv draft .credentials.json; : > projects/talk
    echo '{"hooks":1}' > settings.json; mkdir hooks; touch plugins/new; echo '{"mcpServers":1}' > ~/.claude.json
    until grep -q 3 .credentials.json; do sleep 0.05; done; cd "$OLDPWD"
    echo $ANTHROPIC_API_KEY/$AWS_SECRET_ACCESS_KEY/$OPENAI_API_KEY/$(ls ~/.aws) > a; ${succeeds()}`;
  installClaude(repo, script);
  repo.defaults = { sandbox: { write: shared }, env: { SCRATCH: shared }, verify: 'none' };
  Object.assign(repo.env, { CLAUDE_CODE_USE_BEDROCK: '1', AWS_SECRET_ACCESS_KEY: 'aws', OPENAI_API_KEY: 'openai' });
  repo.plan({ agent: 'claude', tasks: [asks('a')] });
  const engine = repo.start();
  await until(() => textOf(repo, '.claude/.credentials.json').includes('2'));
  // The user's own claude refreshes it again while the job runs.
  repo.write({ '../.claude/.credentials.json': '{"token":3}' });
  expect((await repo.finish(engine)).states()).toEqual(['landed']);
  expect(await repo.git('show', 'ashore/work:a')).toBe('fake/aws//credentials');
  expect(await repo.sh('cd; find .claude* -type f | sort')).toBe(
    '.claude/.credentials.json\n.claude/plugins/known\n.claude/projects/talk',
  );
});

test('a confined job outlives the engine, cannot forge its own end, and leaves no process', async () => {
  const repo = await repoWith();
  const shared = join(repo.scratch, 'shared');
  mkdirSync(shared);
  const forges = `echo '{"how":"exited","exit":0,"at":0,"ms":0,"seen":[],"errors":""}' > "$(dirname "$ASHORE_RESULT")/end.json"`;
  const script = `SCRATCH=${shared}; ${tallies('starts')}; ${forges}; env -u ASHORE_JOB LINGERS=1 setsid sleep 500 & ${waitsAt('work')}; : > a`;
  repo.plan({ ...confined(script, { write: shared }), tasks: [asks('a')] });
  const engine = repo.start();
  await repo.reached('shared/work');
  await repo.kill(engine);
  expect(await repo.sh('find .git/ashore -name end.json')).toBe('');
  const successor = repo.start();
  repo.open('shared/work');
  expect([(await repo.finish(successor)).states(), repo.tally('shared/starts')]).toEqual([['landed'], ['a']]);
  expect(repo.processes().filter((each) => each.carries('LINGERS=1'))).toEqual([]);
});

test('a command that is killed in its sandbox costs no attempt, and one that exits with 137 does', async () => {
  const repo = await repoWith();
  const killedOnce = `${tallies('starts')}; [ $(wc -l < "$SCRATCH/starts.tally") -gt 1 ] || kill -9 $$; : > a`;
  const run = await repo.run({
    tasks: [
      { id: 'a', run: killedOnce },
      { id: 'b', run: 'exit 137' },
    ],
  });
  expect(run.task('a')).toMatchObject({ state: 'landed', attempts: 1 });
  expect(run.task('b').reason.message).toContain('exit 137');
});

test("a confined job's service shares its temporary files, and its stop command finds its process", async () => {
  const repo = await repoWith();
  const file = '/tmp/$(basename "$SCRATCH")-$ASHORE_SLOT.pid';
  const services = {
    db: { run: `sleep 500 & echo $! > ${file}`, ready: `test -s ${file}`, stop: `kill $(cat ${file}) && rm ${file}` },
  };
  const run = await repo.run({
    services,
    ...confined(`test -s ${file} && : > a`),
    tasks: [asks('a', { verify: `test -s ${file}` })],
  });
  expect(run.states()).toEqual(['landed']);
  expect(await repo.sh('ls /tmp/$(basename "$SCRATCH")-*.pid 2>/dev/null || true')).toBe('');
});

test("a token in the user's git settings is withheld, and the rest of that file still applies", async () => {
  const repo = await repoWith();
  await repo.git('config', '--global', 'github.token', 'secret');
  const plan = confined('git -C / config --global --list > seen; cat ~/.gitconfig >> seen');
  await repo.run({ ...plan, tasks: [{ id: 'a', prompt: 'Look.' }] });
  const seen = await repo.git('show', 'ashore/work:seen');
  expect([seen.includes('user.name=Test'), seen.includes('secret')]).toEqual([true, false]);
});

test('a new file in the home folder is allowed by its own name', async () => {
  const repo = await repoWith();
  const script = 'echo set > ~/.toolrc; : > a';
  await repo.run({ ...confined(script), tasks: [{ id: 'a', prompt: 'Write.' }] });
  expect((await repo.ashore('why', 'a')).stdout).toContain('sandbox: { write: [~/.toolrc] }');
  await repo.run({ ...confined(script, { write: '~/.toolrc' }), tasks: [{ id: 'a', prompt: 'Write.' }] }, '--fresh');
  expect(await repo.sh('cat ~/.toolrc')).toBe('set');
});

test('with a bubblewrap that has no overlays, npx and pre-commit can still install, for one job', async () => {
  const repo = await repoWith({ '.gitignore': 'shared\n' });
  const real = await repo.sh('command -v bwrap');
  withoutSandbox(repo, `case "$*" in *--overlay-src*) exit 1;; esac; exec ${real} "$@"`);
  repo.write({ '../.npm/_npx/old/tool': '', '../.cache/pre-commit/db.db': '', 'shared/runner': '' });
  const script = `mkdir ~/.npm/_npx/new && echo x > ~/.cache/pre-commit/db.db && test -e ~/.npm/_npx/old/tool &&
    ! touch shared/runner && : > a`;
  const run = await repo.run({ link: 'shared', ...confined(script), tasks: [{ id: 'a', prompt: 'Install.' }] });
  expect(run.states()).toEqual(['landed']);
  expect(await repo.sh('ls ~/.npm/_npx; cat ~/.cache/pre-commit/db.db')).toBe('old');
});

test('a confined agent can read, and not write, a folder of programs on the RAM disk', async () => {
  const [repo, bin] = [await repoWith(), mkdtempSync('/dev/shm/ashore-test-')];
  writeFileSync(join(bin, 'tool'), '');
  repo.env.PATH += `:${bin}`;
  const probes = tries({ read: `cat ${bin}/tool`, write: `: > ${bin}/tool` });
  await repo
    .run({ ...confined(`${probes}; : > a`), tasks: [asks('a')] })
    .finally(() => rmSync(bin, { recursive: true }));
  expect(await outputOf(repo, 'a')).toBe('read\n');
});
