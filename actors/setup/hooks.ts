import { join, relative } from 'node:path';
import { statIfThere } from '../files.js';
import type { RepoContext } from '../repo-context.js';
import { fine, type Observation, warning } from './observation.js';

const commitHooks = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];

/** The hooks that a person's commit would run, as paths from the repository's root. */
async function findHooks({ git }: RepoContext): Promise<string[]> {
  const { root } = git.repository;
  const folder = await git.text(['rev-parse', '--path-format=absolute', '--git-path', 'hooks']);
  // husky points git at an ignored folder with a stub for every hook. The real ones lie above it, and need no mode.
  const isHusky = folder.endsWith('/.husky/_');
  const modeOf = (path: string) => statIfThere(path)?.mode ?? 0;
  const installed = isHusky ? [] : commitHooks.map((name) => join(folder, name)).filter((path) => modeOf(path) & 0o111);
  const husky = commitHooks.map((name) => join(isHusky ? join(folder, '..') : join(root, '.husky'), name));
  return [...new Set([...installed, ...husky.filter(modeOf)])].map((path) => relative(root, path));
}

export async function observeHooks(ctx: RepoContext): Promise<Observation> {
  const hooks = await findHooks(ctx);
  const missed = hooks.filter((path) => !ctx.plan.verify.some(({ run }) => run.includes(path)));
  if (hooks.length === 0) return fine('hooks', 'There are no commit hooks to miss.');
  if (missed.length === 0) return fine('hooks', `"verify" runs ${hooks.join(', ')}.`);
  return warning(
    'hooks',
    `ashore's commits run no hooks, so ${missed.join(', ')} will not run.`,
    'Put the commands that they run in "verify". There they see a whole commit, and no staged files.',
  );
}
