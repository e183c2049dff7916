import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { quoted } from './edits.js';
import { emptyRepo } from './repository.js';

const checkTimeout = 300_000;

/** A command that stands in for `npm ci`. Its files may be hard links, so replace them rather than write to them. */
export function installsFrom(source) {
  const packages = quoted(resolve(source, 'node_modules'));
  return `rm -rf node_modules; cp -al ${packages} . 2>/dev/null || { rm -rf node_modules; cp -a ${packages} .; }`;
}

/** Gives `use` a temporary repository with `main` at a commit of the source, and with the source's `node_modules`. */
export async function inCloneOf(source, commit, use) {
  const repo = await emptyRepo();
  try {
    // Each repository has a home of its own, where Go would compile its standard library again, and npm would look
    // for a newer npm.
    repo.env.XDG_CACHE_HOME = process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache');
    repo.env.npm_config_update_notifier = 'false';
    const ask = (...args) => repo.git('-C', resolve(source), 'rev-parse', ...args);
    repo.write({ '.git/objects/info/alternates': await ask('--path-format=absolute', '--git-path', 'objects') });
    await repo.git('reset', '--quiet', '--hard', await ask(commit));
    if (existsSync(join(source, 'node_modules'))) {
      await repo.sh(installsFrom(source));
      repo.defaults = { link: 'node_modules' };
    }
    return await use(repo);
  } finally {
    await repo.discard();
  }
}

/** Whether a check passes in the repository's checkout, without ashore. */
export async function passes(repo, check) {
  return !(await repo.exec('sh', ['-c', check], { reject: false, timeout: checkTimeout })).failed;
}

/** Runs a plan of one task, and gives that task's status. */
export async function runTask(repo, plan, task) {
  const run = await repo.run({ ...plan, tasks: [{ id: 'change', ...task }] });
  const status = run.tasks && run.task('change');
  if (!status || status.state === 'pending') throw new Error(`The task did not start: ${JSON.stringify(run)}`);
  return status;
}
