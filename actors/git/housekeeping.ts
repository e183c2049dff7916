import { join } from 'node:path';
import { execa } from 'execa';
import { childEnvironment } from '../environment.js';
import { namesIn } from '../files.js';
import type { Git } from './git.js';

// Git packs a repository after a person's commit or fetch. In a clone where only ashore works nothing would, and every
// walk of the history would get slower with each task. `git gc --auto` would not do: it leaves unreachable objects loose,
// of which each merge makes some, and then gives up with a warning. These tasks delete nothing.

const tasks = ['loose-objects', 'incremental-repack', 'commit-graph'].map((name) => `--task=${name}`).join(' ');
const script = `git maintenance run --auto --quiet ${tasks} && git pack-refs --all`;

const mostLoose = 1500;

/** Like git, this goes by a sample of the 256 folders. */
function looseObjectsIn(gitDir: string): number {
  const sample = [...'01234567'].flatMap((digit) => namesIn(join(gitDir, 'objects', `1${digit}`)));
  return sample.length * 32;
}

async function packIfDue(git: Git): Promise<void> {
  const { root, commonDir } = git.repository;
  if (looseObjectsIn(commonDir) < mostLoose) return;
  for (const key of ['maintenance.auto', 'gc.auto'])
    if ((await git.read(['config', '--type=bool', '--default=true', key])).trim() === 'false') return;
  // It outlives the engine, since a git that was ended half-way would leave its lock.
  const options = { extendEnv: false, stdio: 'ignore', detached: true, cleanup: false, reject: false } as const;
  execa('/bin/sh', ['-c', script], { ...options, cwd: root, env: childEnvironment() }).unref();
}

/** Has git pack the repository in the background, if that is due and the user allows it. It may fail. */
export const keepHouse = (git: Git) => packIfDue(git).catch(() => {});
