import { relative, resolve } from 'node:path';
import { findRepository } from '../actors/git/repository.js';
import { limits } from '../plan/limits.js';
import type { Plan } from '../plan/plan.js';
import { planPath } from './access/place.js';
import { parseSource, readText } from './access/plan-file.js';
import type { RunOptions } from './run.js';

/** Reads and checks a plan. It needs no repository. */
export async function readPlan({ repo = '.', plan }: Pick<RunOptions, 'repo' | 'plan'> = {}): Promise<Plan> {
  if (typeof plan === 'object') return parseSource({ folder: resolve(repo), data: plan });
  const repository = await findRepository(resolve(repo)).catch(() => undefined);
  const path = planPath(repo, plan, repository?.root);
  const shownAs = plan ?? relative(repo, path);
  return parseSource({ path, shownAs, text: readText(path, shownAs, limits.planBytes) });
}
