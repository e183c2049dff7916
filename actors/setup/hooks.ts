import type { Work } from '../../machines/values.js';
import { absentAt } from '../git/commits.js';
import { findHooks } from '../hooks/find.js';
import { tryHooks, untriedIn } from '../hooks/trial.js';
import type { RepoContext } from '../repo-context.js';
import { fine, type Observation, warning } from './observation.js';

const installers = { 'lefthook.yml': 'lefthook install', '.pre-commit-config.yaml': 'pre-commit install' };

export async function observeHooks(
  ctx: RepoContext,
  place: { run: string; key: string; workspace: string; base: Work },
): Promise<Observation> {
  const { base } = place;
  if (ctx.plan.hooks === false) return fine('hooks', 'The plan turns commit hooks off.');
  const hooks = await findHooks(ctx, base.commit);
  if (!hooks) {
    const absent = await absentAt(ctx.git, base.commit, Object.keys(installers));
    const [file, install] = Object.entries(installers).find(([name]) => !absent.has(name)) ?? [];
    return file
      ? warning(
          'hooks',
          `The hooks in ${file} are not installed in your checkout, so they will not run.`,
          `Install them: ${install}`,
        )
      : fine('hooks', 'There are no commit hooks.');
  }
  const tasks = untriedIn(ctx.plan.tasks, undefined);
  return (await tryHooks(ctx, hooks, { ...place, tasks, last: undefined }))
    ? fine('hooks', `The commit hooks in ${hooks.folder} pass on the base.`)
    : warning('hooks', 'The commit hooks could not be tried.', 'Try again: ashore doctor');
}
