import { realpathSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { findRepository } from '../../actors/git/repository.js';
import type { Plan } from '../../plan/plan.js';
import type { RunOptions } from '../run-options.js';
import { planPath } from './locate-run.js';
import { openPlanFile } from './open-plan.js';
import { type PlanOptions, parseSource } from './plan-file.js';

/** Reads and checks a plan. It needs no repository. */
export async function readPlan(options: Pick<RunOptions, 'repo' | 'plan'> & PlanOptions = {}): Promise<Plan> {
  const { repo = '.', plan } = options;
  if (typeof plan === 'object') return parseSource({ folder: resolve(repo), data: plan }, options);
  const repository = await findRepository(resolve(repo)).catch(() => undefined);
  const cwd = repository ? realpathSync(repo) : resolve(repo);
  const path = planPath(cwd, plan, repository?.root);
  return (await openPlanFile(path, plan ?? relative(cwd, path), repository?.root ?? cwd, options)).parse();
}
