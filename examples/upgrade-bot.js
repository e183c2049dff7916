// A dependency-upgrade bot for an npm project with a lockfile. Each upgrade is tried in a worktree of its own, and those
// that pass the tests, also together, land on the branch ashore/upgrades. Kill it and run it again to go on.
//
//   node examples/upgrade-bot.js [project]

import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { openRun } from 'ashore';

const repo = process.argv[2] ?? '.';
const npm = async (args, options) => (await promisify(execFile)('npm', args, options)).stdout;

const { packages } = JSON.parse(await readFile(join(repo, 'package-lock.json'), 'utf8'));
const wanted = Object.entries({ ...packages[''].dependencies, ...packages[''].devDependencies });

const tasks = [];
// What comes from a folder, a URL or an alias has no latest version.
for (const [name] of wanted.filter(([, range]) => !/[:/]/.test(range))) {
  const { version } = packages[`node_modules/${name}`];
  const latest = (await npm(['view', name, 'version'], { cwd: repo })).trim();
  if (latest === version) continue;
  tasks.push({
    id: `${name}-${latest}`.replace(/^@/, '').replace(/[^\w.-]/g, '-'),
    title: `Upgrade ${name} from ${version} to ${latest}`,
    files: ['package.json', 'package-lock.json'],
    // When two upgrades conflict in the lockfile, the later one is simply made again on top of the other.
    async run({ cwd, env, signal, log }) {
      log(await npm(['install', '--package-lock-only', `${name}@${latest}`], { cwd, env, signal }));
    },
  });
}

const stopping = new AbortController();
process.once('SIGINT', () => stopping.abort('Ctrl-C'));

const plan = { name: 'upgrades', setup: 'npm ci', verify: 'npm test', tasks };
const run = await openRun({ repo, plan, signal: stopping.signal });
// A run that has ended is archived, so that each round starts from the project as it is now.
const status = await run.drain({ fresh: (await run.status()).state !== 'interrupted' });
await run.close();

for (const { id, state, reason } of status.tasks) console.log(`${id}: ${reason?.message ?? state}`);
console.log(`To take what passed: git merge ${status.branch}`);
process.exitCode = status.state === 'done' ? 0 : 1;
