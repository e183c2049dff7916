import { lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ifThere, namesIn } from '../files.js';
import { isOpenInGit } from '../jobs/processes.js';

/** With reftable, one lock guards all refs, and by default git waits only 100 ms for it. */
export const waitForTables = ['-c', 'reftable.lockTimeout=5000'];

/** A repository that keeps its refs in files has no table locks. */
const tableLocksIn = (gitDir: string) =>
  namesIn(join(gitDir, 'reftable')).flatMap((name) => (name.endsWith('.lock') ? join(gitDir, 'reftable', name) : []));

/** Removes the table locks of a git that was killed. The user's git takes the same ones, so a lock in use stays. */
export async function removeDeadTableLocks(gitDir: string): Promise<void> {
  const stampOf = (lock: string) => ifThere(() => lstatSync(lock, { bigint: true }).ctimeNs);
  let locks = tableLocksIn(gitDir).map((path) => ({ path, stamp: stampOf(path) }));
  for (let waited = 0; waited < 1000 && locks.length > 0; waited += 50) {
    await sleep(50);
    locks = locks.filter(({ path, stamp }) => stampOf(path) === stamp);
  }
  for (const { path, stamp } of locks) if (!isOpenInGit(path) && stampOf(path) === stamp) rmSync(path, { force: true });
}
