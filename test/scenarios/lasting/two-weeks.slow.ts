import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import { repoWith, waitsAt } from '../../driver.js';
import { closeGitHubs, gitHubFor } from '../delivery/github.js';
import { asks, json, keepsBoth, notesTree, scripted, treeOf } from './team.js';

// Two clones use ashore with one committed plan, and a third person only pushes. Nobody types any git but commit,
// pull and push.

afterEach(closeGitHubs);

const relock = 'npm install --package-lock-only --offline --silent';
const manifest = (name, version = '1.0.0') => JSON.stringify({ name, version });
const feature = (id, more) => asks(id, `echo ${id} > src/${id}; echo "- ${id}" >> CHANGELOG.md`, more);

async function newTeam() {
  const first = await repoWith({
    'CHANGELOG.md': '# Changes\n',
    'src/start': '',
    'package.json': JSON.stringify({ name: 'shop', workspaces: ['packages/*'] }),
    'packages/money/package.json': manifest('money'),
  });
  first.plan({
    ...scripted(keepsBoth),
    jobs: 1,
    generated: { 'package-lock.json': relock },
    verify: [
      notesTree('checked', 'test ! -e src/broken'),
      {
        run: notesTree('ended', 'for each in packages/*; do grep -q $each package-lock.json || exit; done'),
        at: 'end',
      },
    ],
  });
  await first.sh(`${relock}; git add .; git commit -qm "Set up ashore"`);
  const origin = await (await gitHubFor(first)).host('shop');
  const second = new first.constructor('second', first.scratch);
  return { first, second, origin };
}

const pull = (repo) => repo.git('pull', '--quiet', '--no-rebase', '--no-edit');

async function editTasks(repo, edit) {
  const plan = parse(readFileSync(join(repo.dir, 'ashore.yaml'), 'utf8'));
  await repo.commit({ 'ashore.yaml': stringify({ ...plan, tasks: edit(plan.tasks ?? []) }) }, 'Edit the plan');
  await repo.git('push', '--quiet');
}

const addTasks = (repo, ...added) => editTasks(repo, (tasks) => [...tasks, ...added]);

async function work(repo, ...added) {
  await pull(repo);
  if (added.length > 0) await addTasks(repo, ...added);
  const { state, warnings } = await repo.run();
  expect([state, warnings.filter((each) => !each.startsWith('There is nothing to do'))]).toEqual(['done', []]);
}

async function deliver(repo, ...flags) {
  await pull(repo);
  const { exitCode, stdout, stderr } = await repo.ashore('finish', ...flags);
  expect(exitCode === 0 || stdout + stderr).toBe(true);
  for (const tally of ['checked', 'ended']) expect(repo.tally(tally)).toContain(await treeOf(repo));
  await repo.git('push', '--quiet');
}

test("a team's two weeks need no git surgery, and no task is run twice", async () => {
  const { first, second, origin } = await newTeam();

  // Monday: the first tasks.
  await work(first, feature('cart'), feature('search'), feature('filters', { needs: 'search' }));
  await deliver(first, '--landed');

  // Tuesday: a teammate's line in the changelog conflicts.
  await work(first, feature('login'));
  await origin.push('main', 'echo "- by hand" >> CHANGELOG.md');
  await pull(first);
  const [{ outcome, remedy }] = (await json(first, 'finish', '--landed')).arrivals;
  expect(outcome).toBe('conflict');
  await first.follow(remedy.split('    ')[0]);
  await deliver(first, '--landed');

  // Wednesday: both sides change the lockfile.
  const addsPackage = (name) => `mkdir packages/${name}; echo '${manifest(name)}' > packages/${name}/package.json`;
  await work(first, asks('tax', `${addsPackage('tax')}; ${relock}`));
  const bump = `echo '${manifest('money', '2.0.0')}' > packages/money/package.json`;
  await origin.push('main', `${bump}; ${addsPackage('time')}; ${relock}`);
  await deliver(first, '--landed');
  expect(await first.sh(`${relock}; git status --porcelain`)).toBe('');

  // Thursday: a pull request, squashed on the forge with none of its trailers, and edited there.
  await work(first, feature('coupons'), feature('invoices'));
  expect((await json(first, 'finish', '--landed', '--pr')).state).toBe('open');
  await origin.merge(origin.pulls.at(-1));
  await origin.push('main', 'sed -i "s/- coupons/- vouchers/" CHANGELOG.md');
  expect((await json(first, 'sync')).state).toBe('synced');

  // Friday: a delivery beside a running agent, whose engine is then killed, and one task with no edit of the plan.
  await pull(first);
  await addTasks(
    first,
    feature('refunds'),
    asks('audit', `${waitsAt('audit')}; touch src/audit`, { needs: 'refunds' }),
  );
  const engine = first.start();
  await first.reached('audit');
  await deliver(first, '--landed', '--rebase');
  await first.kill(engine);
  first.open('audit');
  await work(first);
  const { task: typo } = await json(first, 'do', 'Fix a typo.\n\nRun: echo fixed > src/start');
  await deliver(first, '--landed', '--squash');

  // Monday: a second clone takes up the same plan.
  await second.git('clone', '--quiet', origin.bare, '.');
  await work(second, feature('gifts', { needs: 'coupons' }));
  await deliver(second, '--squash');

  // Tuesday: the first clone builds on that.
  await work(first, asks('wrapping', 'cp src/gifts src/wrapping', { needs: 'gifts' }));
  await deliver(first, '--landed');

  // Wednesday: a change of mind about one task, and a new wish under a delivered id.
  expect((await first.ashore('revert', 'tax')).exitCode).toBe(0);
  await first.run();
  await first.ashore('skip', 'tax');
  await editTasks(first, (tasks) =>
    tasks.flatMap((task) => ({ tax: [], cart: asks('cart', 'echo basket > src/cart') })[task.id] ?? task),
  );
  await work(first);
  await deliver(first, '--landed');

  // Thursday: the base is broken for a while.
  await work(first, asks('stock', 'touch src/stock'));
  await origin.push('main', 'touch src/broken');
  expect((await json(first, 'sync')).intakes).toMatchObject([{ outcome: 'broken' }]);
  await origin.push('main', 'rm src/broken; touch src/mended');
  expect((await json(first, 'sync')).state).toBe('synced');
  await deliver(first, '--landed');

  // Friday: the second clone prunes the plan, and the first ends its run.
  await work(second);
  await editTasks(second, (tasks) => tasks.filter(({ id }) => ['cart', 'stock'].includes(id)));
  await work(first);
  expect((await json(first, 'finish')).state).toBe('finished');
  expect((await first.ashore('diff', 'login')).stdout).toContain('+- login');
  expect((await json(first, 'report')).landed.map(({ task }) => task)).toContain('login');
  const [{ deliveries }] = (await json(first, 'history')).runs;
  expect(deliveries.flatMap(({ tasks }) => tasks)).toEqual(expect.arrayContaining(['login', 'coupons', typo, 'stock']));
  expect((await json(first, 'clean', '--all')).kept).toEqual([]);
  await work(first);

  expect(first.tally('paid').join(' ').replace(typo, 'typo').replace('invoices coupons', 'coupons invoices')).toBe(
    'search cart filters login @sync tax coupons invoices refunds audit typo gifts wrapping cart stock',
  );
  expect((await origin.filesOn('main')).filter((path) => /^(src|packages)/.test(path)).join(' ')).toBe(
    `packages/money/package.json packages/time/package.json ${'audit cart coupons filters gifts invoices login mended refunds search start stock wrapping'.replace(/\w+/g, 'src/$&')}`,
  );
  expect((await origin.git('show', 'main:CHANGELOG.md')).split('\n- ').toSorted().join()).toBe(
    '# Changes,by hand,cart,filters,gifts,invoices,login,refunds,search,vouchers',
  );
}, 600_000);
