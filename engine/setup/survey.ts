import { resolve } from 'node:path';
import { findRepository } from '../../actors/git/repository.js';
import { outlineOf } from '../../plan/outline.js';
import type { Plan } from '../../plan/plan.js';
import { warningsOf } from '../../plan/warnings.js';
import { locateRun } from '../locate/locate-run.js';
import { partsOf } from '../locate/repositories.js';
import { overlapWarnings, soughtGlobs, unmatchedWarnings } from './glob-warnings.js';

export interface Survey {
  /** Each stage can run at once. `holdsUp` tasks wait for this one; in a huge, tangled plan that is a lower bound. */
  stages: Array<Array<{ id: string; holdsUp: number; isExact: boolean }>>;
  criticalPath: string[];
  warnings: string[];
}

/** Throws for a path in `repos` that a run would refuse. */
async function globWarningsInAll(plan: Plan, repo: string, given: string | object | undefined): Promise<string[]> {
  if (!plan.repos || !(await findRepository(resolve(repo)).catch(() => undefined))) return globWarnings(plan, repo);
  const parts = await partsOf(await locateRun(repo, given), plan);
  return (await Promise.all(parts.map((part) => globWarnings(part.plan, part.location.repository.root)))).flat();
}

async function globWarnings(plan: Plan, repo: string): Promise<string[]> {
  const globs = soughtGlobs(plan);
  const repository = globs.length > 0 && (await findRepository(resolve(repo)).catch(() => undefined));
  if (!repository) return [];
  const { projectFiles } = await import('../../actors/setup/project-files.js');
  return unmatchedWarnings(globs, await projectFiles(repository));
}

/** Describes a plan's order and its likely mistakes. Globs are matched only inside a repository. */
export async function surveyPlan(
  plan: Plan,
  { repo = '.', plan: given }: { repo?: string; plan?: string | object } = {},
): Promise<Survey> {
  const { stages, criticalPath, reach } = outlineOf(plan);
  const withDependents = (id: string) => {
    const { count, isExact } = reach.count(id);
    return { id, holdsUp: count, isExact };
  };
  return {
    stages: stages.map((stage) => stage.map(withDependents)),
    criticalPath,
    warnings: [...warningsOf(plan), ...overlapWarnings(plan, reach), ...(await globWarningsInAll(plan, repo, given))],
  };
}
