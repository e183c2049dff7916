import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { agent, repoWith, tallies, touches } from '../../driver.js';

const chain = (scripts) =>
  Object.entries(scripts).map(([id, script], index, all) => ({
    ...{ id, run: `set -e; ${script}; touch ${id}` },
    needs: index > 0 ? [all[index - 1][0]] : [],
  }));

test('what copy, link and setup provide is there for executors and checks, and in no commit', async () => {
  const repo = await repoWith({ '.gitignore': '.env*\nnode_modules/\ncache/\ntools/\n' });
  repo.write({ '.env': 'KEY=1', '.env.prod': '', 'conf/local [1].json': '', 'cache/shared': '', 'tools/lib/cli': '' });
  await repo.sh('ln -s lib/cli tools/bin; echo far > "$SCRATCH/far"; ln -s ../far .env.far');
  const provided = `test -f .env -a -f "conf/local [1].json" -a -f cache/shared -a -f node_modules/dep -a -f stamp &&
    test ! -e .env.prod -a -L tools/bin -a -f tools/bin -a ! -L .env.far && grep -q far .env.far`;
  const run = await repo.run({
    ...{ copy: ['.env*', '!.env.prod', 'conf/*.json', 'tools', 'absent'], link: 'cache', verify: provided },
    setup: 'test -f .env && mkdir node_modules && touch node_modules/dep stamp',
    tasks: [
      { id: 'adds', run: `${provided} && echo KEY=2 > .env && touch cache/new conf/real.json && git add -Af` },
      { id: 'unignores', run: ': > .gitignore' },
    ],
  });

  expect(run.states()).toEqual(['landed', 'landed']);
  expect(await repo.filesOn(run.branch)).toEqual(['.gitignore', 'conf/real.json']);
  expect(readFileSync(join(repo.dir, '.env'), 'utf8')).toBe('KEY=1');
  expect(await repo.sh('ls cache')).toBe('new\nshared');
  expect(run.warnings).toEqual([expect.stringContaining('"copy" names absent')]);
});

test('a glob in link gives each untracked path that it matches, less those after !', async () => {
  const repo = await repoWith({ '.gitignore': 'node_modules\n.venv\n', 'p/a/k': '', 'p/b/k': '', 'p/c/k': '' });
  for (const name of ['a', 'b', 'c']) repo.write({ [`p/${name}/node_modules/dep`]: '' });
  repo.write({ 'p/a/deep/.venv/.venv/x': '', 'cache/one.bin': '', 'cache/two.txt': '' });
  const run = await repo.run({
    link: ['p/*/node_modules', '!p/c', '**/.venv', 'cache/*.bin', 'absent/*'],
    tasks: [{ id: 'a', run: 'test -f p/b/node_modules/dep && find . -type l | sort > links' }],
  });
  expect(run.states()).toEqual(['landed']);
  expect(await repo.git('show', 'ashore/work:links')).toBe(
    './cache/one.bin\n./p/a/deep/.venv\n./p/a/node_modules\n./p/b/node_modules',
  );
  expect(await repo.filesOn(run.branch)).toEqual(['.gitignore', 'links', 'p/a/k', 'p/b/k', 'p/c/k']);
  expect(run.warnings).toEqual([expect.stringContaining('"link" names absent/*')]);
});

test('.worktreeinclude names the ignored files to copy, anew for each task', async () => {
  const repo = await repoWith({ '.gitignore': '*.local\n', '.worktreeinclude': '# Settings\napp.*\n' });
  repo.write({ 'deep/app.local': 'mine', 'other.local': '', 'app.draft': '' });
  const sees = 'grep -q mine deep/app.local; test ! -e other.local -a ! -e app.draft -a ! -e litter.local';
  const run = await repo.run({ tasks: chain({ a: `${sees}; echo > deep/app.local; touch litter.local`, b: sees }) });
  expect(run.states()).toEqual(['landed', 'landed']);
  expect(await repo.filesOn(run.branch)).toEqual(['.gitignore', '.worktreeinclude', 'a', 'b']);
});

test('a reused worktree shows nothing of the last task, and setup runs again only when it must', async () => {
  const repo = await repoWith({ '.gitignore': 'node_modules\nbuild\n.env\n', 'package-lock.json': '1' });
  repo.write({ '.env': 'KEY=1\n' });
  const notes = tallies('log');
  const run = await repo.run({
    ...{ copy: '.env', sandbox: { write: ['.env'] } },
    setup: `${tallies('log', 'setup')}; mkdir node_modules; cp package-lock.json node_modules/dep; echo PORT >> .env`,
    tasks: chain({
      litters: `${notes}; mkdir build node_modules/.cache; touch build/out node_modules/.cache/entry`,
      bumps: `${notes}; test ! -e build -a ! -e node_modules/.cache; grep -q PORT .env; echo 2 > package-lock.json`,
      patches: `${notes}; grep -q 2 node_modules/dep; echo patched > node_modules/dep`,
      rekeys: `${notes}; grep -q 2 node_modules/dep; echo KEY=22 > "$SCRATCH/repo/.env"`,
      last: `${notes}; test "$(cat .env | xargs)" = "KEY=22 PORT"`,
    }),
  });
  expect(run.states()).toEqual(Array(5).fill('landed'));
  expect(repo.tally('log').join(' ')).toBe('setup litters bumps setup patches setup rekeys setup last');
});

test.each([
  ['a build', 'source', 'dist', 'mkdir dist && cp $(git ls-files | grep ^sou) dist'],
  [
    'generated code',
    'source',
    'src/generated',
    'mkdir -p src/generated && cp $(git ls-files | grep ^sou) src/generated',
  ],
  ['a schema', 'db.prisma', 'client', 'mkdir client && cp $(git ls-files | grep ^db) client'],
  ['a file that a glob names', 'source', 'client', 'mkdir client && cp sou* client'],
  ['a file that a script names', 'source', 'client', 'npm run -s make'],
])('a check does not pass on what setup made from earlier sources: %s', async (_, source, output, setup) => {
  const scripts = { make: 'mkdir client && cp source client' };
  const repo = await repoWith({
    '.gitignore': `${output}\n`,
    [source]: 'sound\n',
    'package.json': JSON.stringify({ scripts }),
  });
  const run = await repo.run({
    jobs: 1,
    setup,
    verify: `grep -q sound ${output}/*`,
    tasks: chain({ harmless: 'touch notes', breaks: `echo broken > ${source}` }),
  });
  expect(run.states()).toEqual(['landed', 'blocked']);
  expect(run.task('breaks').reason.kind).toBe('verify-failed');
});

test("a failed setup is not the agent's failure", async () => {
  const repo = await repoWith();
  const run = await repo.run({
    ...agent(`${tallies('paid')}; touch a`),
    setup: 'test -e "$SCRATCH/registry" || { echo registry is down; exit 1; }',
    tasks: [{ id: 'a', prompt: 'Add a.' }],
  });
  expect(run.task('a')).toMatchObject({
    ...{ state: 'blocked', attempts: 0 },
    reason: { kind: 'setup-failed', evidence: expect.stringContaining('registry is down'), remedy: 'ashore retry a' },
  });
  expect(repo.tally('paid')).toEqual([]);

  await repo.sh('touch "$SCRATCH/registry"');
  await repo.ashore('retry', 'a');
  expect((await repo.run()).task('a')).toMatchObject({ state: 'landed', attempts: 1 });
});

test('a task may replace a folder that setup wrote in with a link', async () => {
  const repo = await repoWith({ '.gitignore': '*.o\n', 'lib/code': '' });
  const run = await repo.run({
    ...{ setup: 'touch lib/code.o', infraRetries: 0 },
    tasks: [{ id: 'moves', run: 'mv lib src; ln -s src lib' }, touches('after', { needs: 'moves' })],
  });
  expect(run.states()).toEqual(['landed', 'landed']);
  expect(await repo.filesOn(run.branch)).toEqual(['.gitignore', 'after', 'lib', 'src/code']);
});

test('setup runs again for a script that it names from another folder', async () => {
  const repo = await repoWith({ '.gitignore': 'made\n', 'web/install.sh': 'echo good > made' });
  const tasks = [{ id: 'a', run: "echo 'echo bad > made' > web/install.sh" }];
  const run = await repo.run({
    setup: 'for d in w*; do (cd $d && sh ./install.sh); done',
    verify: 'grep good web/made',
    tasks,
  });
  expect(run.task('a').reason.kind).toBe('verify-failed');
});

test('what copy and link provide stays out of the commit when its folder is moved, and a copy of it is named', async () => {
  const repo = await repoWith({ '.gitignore': '/a/.env\nnode_modules/\n', 'a/code': '' });
  repo.write({ 'a/.env': 'SECRET=1', 'a/node_modules/dependency': '', 'local/form': 'blank', 'local/__init__.py': '' });
  const script = 'if [ -e b ]; then cp local/* d; else git mv a b; mkdir d; echo PUBLIC=1 > d/.env; fi';
  const tasks = [{ id: 'a', prompt: 'Move it', verify: 'test -e d/form' }];
  const run = await repo.run({ ...agent(script), copy: ['a/.env', 'local'], link: 'a/node_modules', tasks });
  expect(await repo.filesOn(run.branch)).toEqual(['.gitignore', 'b/code', 'd/.env', 'd/__init__.py', 'd/form']);
  expect(run.warnings).toEqual([expect.stringMatching(/d\/form.*local\/form/)]);
});

test("what a task writes in a folder that setup filled is committed, but for a package manager's folder", async () => {
  const repo = await repoWith({ '.gitignore': 'dist/\n' });
  const setup =
    'mkdir -p dist gen node_modules; touch dist/built; for i in $(seq 250); do touch gen/$i node_modules/$i; done';
  const run = await repo.run({
    setup,
    tasks: [
      { id: 'a', run: 'touch gen/index node_modules/cache dist/forced dist/other; git add -f dist/forced dist/built' },
      { id: 'b', run: 'mkdir dist/vendor; touch dist/vendor/patch; git add -f dist/vendor' },
    ],
  });
  expect(await repo.filesOn(run.branch)).toEqual(['.gitignore', 'dist/forced', 'dist/vendor/patch', 'gen/index']);
});

test('a file that a task has put among those of setup is there for its checks and for later tasks', async () => {
  const repo = await repoWith({ '.gitignore': 'data/\n' });
  const setup =
    'mkdir -p data gen env; touch data/built env/pyvenv.cfg; for i in $(seq 250); do touch gen/$i env/$i; done';
  const append = 'echo $ASHORE_TASK | tee -a gen/mine >> data/mine; touch env/tool';
  const verify = 'test -s gen/mine && test -s data/mine';
  const tasks = [
    { id: 'a', run: `${append}; git add -f data/mine`, verify },
    { id: 'b', needs: 'a', run: append },
    { id: 'c', needs: 'b', run: append },
  ];
  const run = await repo.run({ setup: [setup, tallies('setup', 'ran')], verify: 'true', jobs: 1, tasks });
  expect(await repo.filesOn(run.branch)).toEqual(['.gitignore', 'data/mine', 'gen/mine']);
  for (const folder of ['data', 'gen']) expect(await repo.git('show', `${run.branch}:${folder}/mine`)).toBe('a\nb\nc');
  // Twice in the executors' worktree, and twice in the checks'.
  expect(repo.tally('setup')).toHaveLength(4);
});

test.each([
  ['git mv', 'git mv a b; ln -s b a', 'git mv b c; git rm -f a'],
  ['mv, file by file', 'mkdir b; mv a/* a/.env b', 'mv b c'],
])('what was provided stays out when it is moved twice by %s, whatever it holds', async (_, first, second) => {
  const repo = await repoWith({ '.gitignore': '/a/.env\n/a/empty\n/a/data\n/a/deps\n/twin/.env\n', 'a/code': '' });
  repo.write({ 'a/.env': 'SECRET=1\n', 'twin/.env': 'SECRET=1\n', 'a/empty': '' });
  for (let index = 0; index <= 200; index++) repo.write({ [`a/data/${index}`]: '' });
  const run = await repo.run({
    ...agent(`if [ -e b ]; then ${second}; else ${first}; fi`),
    copy: ['twin/.env', 'a/.env', 'a/empty', 'a/data'],
    setup: 'if [ -e a/code ]; then sed -i.old s/1/2/ a/.env; rm a/.env.old; mkdir -p a/deps; touch a/deps/one; fi',
    tasks: [{ id: 'a', prompt: 'Move it', verify: 'test -e c/code' }],
  });
  expect(run.task('a')).toMatchObject({ state: 'landed', attempts: 2 });
  expect(await repo.filesOn(run.branch)).toEqual(['.gitignore', 'c/code']);
});

test('a copied file stays out when a task copies its folder and deletes the old one', async () => {
  const repo = await repoWith({ '.gitignore': '/a/.env\n/twin/.env\n', 'a/code': '' });
  repo.write({ 'a/.env': 'SECRET=1', 'twin/.env': 'SECRET=1' });
  const run = await repo.run({
    ...agent('if [ -e b ]; then touch ok; else cp -R a b; rm -r a; fi'),
    copy: ['twin/.env', 'a/.env'],
    tasks: [{ id: 'a', prompt: 'Move it', verify: 'test -e ok' }],
  });
  expect(await repo.filesOn(run.branch)).toEqual(['.gitignore', 'b/code', 'ok']);
});

test('a file that a task moves or unpacks among those of setup is committed, and so is one that it takes from there', async () => {
  const repo = await repoWith({ '.gitignore': 'dist/\n', one: '1', two: '2', three: '3' });
  const run = await repo.run({
    setup: 'mkdir -p dist gen; touch dist/built schema; for i in $(seq 250); do touch gen/$i; done',
    tasks: [{ id: 'a', run: 'git mv one dist; mv two gen; cp -p three gen; mkdir src; mv schema src' }],
  });
  expect(await repo.filesOn(run.branch)).toEqual([
    '.gitignore',
    'dist/one',
    'gen/three',
    'gen/two',
    'src/schema',
    'three',
  ]);
});
