import { mkdirSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { present } from '../../../machines/present.js';
import { namesIn } from '../../files.js';
import { Git } from '../../git/git.js';
import type { Repository } from '../../git/repository.js';
import { takeOver } from '../../git/takeover.js';
import { digest } from '../../names.js';
import type { RepoContext } from '../../repo-context.js';
import { type Order, orderFile, type Recipe, type Ticket } from '../protocol.js';
import { fetch, push } from '../remote.js';
import { unpack } from '../transfer-commit.js';
import { Pool } from './pool.js';

/** The run name for a worker's refs and worktrees, whichever runs they serve. */
export const workerRun = 'worker';
const latestRef = `refs/ashore/${workerRun}/latest`;

export type ContextFor = (repository: Repository, recipe?: Recipe) => RepoContext;

/** A worker's copy of one remote. It has no checkout: its root holds only what `copy` and `link` may take. */
export class Clone {
  readonly pool = new Pool();
  readonly #oneFetch = pLimit(1);
  #mayPush = false;

  private constructor(readonly git: Git) {}

  static async open(home: string, { remote, order }: Ticket, contextFor: ContextFor, files?: string): Promise<Clone> {
    const root = join(home, 'clones', digest(remote).slice(0, 12));
    mkdirSync(root, { recursive: true });
    const git = new Git({ root, commonDir: join(root, '.git') }, workerRun);
    await git.text(['init', '--quiet', `--object-format=${order.length > 40 ? 'sha256' : 'sha1'}`]);
    await takeOver(contextFor(git.repository));
    // A worker's commits only carry trees. The coordinator makes the commits that land.
    const settings = { 'user.name': 'ashore', 'user.email': 'ashore@invalid', 'commit.gpgSign': 'false' };
    for (const entry of Object.entries({ ...settings, 'remote.origin.url': remote }))
      await git.text(['config', ...entry]);
    await git.text(['-c', 'gc.auto=6700', 'gc', '--auto', '--quiet']);

    for (const name of files === undefined ? [] : namesIn(files).filter((each) => each !== '.git')) {
      await rm(join(root, name), { recursive: true, force: true });
      await cp(join(present(files), name), join(root, name), { recursive: true, preserveTimestamps: true });
    }
    return new Clone(git);
  }

  async orderOf({ remote, refs, order }: Ticket): Promise<Order> {
    // Keeping the latest ref lets the next fetch skip what this clone already has.
    await this.#oneFetch(() => fetch(this.git, remote, `+${refs}/order:${latestRef}`));
    // Find out that the remote is read-only before paying for an agent.
    if (!this.#mayPush) await push(this.git, remote, [`${order}:${refs}/trial`], ['--dry-run']);
    this.#mayPush = true;
    return JSON.parse(present((await unpack(this.git, order, [orderFile])).get(orderFile)).toString());
  }
}
