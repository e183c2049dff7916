import { join } from 'node:path';
import { openForge } from '../../../dist/actors/forge/index.js';
import { Git } from '../../../dist/actors/git/git.js';
import { repoWith, until } from '../../driver.js';

/** A pull request's description. */
export const saying = (title, body = '') => ({ title, body: () => body });

/** Forges give times in whole seconds. What is done after this is later than what was done before it. */
export function nextSecond() {
  const second = Math.floor(Date.now() / 1000);
  return until(() => Math.floor(Date.now() / 1000) > second, 'the next second');
}

/** A new repository on a host, and a `Forge` for it in the test's own process. `reopen` makes one that knows nothing. */
export async function opened(hostFor, options = {}) {
  const repo = await repoWith({ notes: 'one\ntwo\nthree\n', ...options.files });
  const host = await hostFor(repo, options);
  Object.assign(process.env, host.env);
  const remote = async (name) => ({ name, url: await repo.git('config', `remote.${name}.url`) });
  await repo.git('fetch', '--quiet', 'origin');
  const target = {
    ...(await remote('origin')),
    address: host.plan.forge?.url,
    fork: options.fork ? await remote('fork') : undefined,
    base: 'main',
    baseRef: 'refs/remotes/origin/main',
    git: new Git({ root: repo.dir, commonDir: join(repo.dir, '.git') }),
    isOnlyRepo: true,
  };
  const reopen = (changes) => openForge({ ...target, ...changes }, host.plan.forge);
  const forge = await reopen();

  /** Pushes a branch with one commit as ashore would, and opens its pull request. */
  async function propose(branch, { files = { [branch.replaceAll('/', '-')]: 'new\n' }, base, after } = {}) {
    await repo.git('checkout', '--quiet', '-B', branch, base ?? 'main');
    await repo.commit(files);
    await repo.git('push', '--quiet', '--force', options.fork ? 'fork' : 'origin', branch);
    await forge.describePull(branch, saying(`Add ${branch}`), { base, after });
    return forge.findPull(branch, { after });
  }
  return { repo, host, forge, reopen, propose };
}
