import { resolve } from 'node:path';
import { functionsOf } from '../engine/embedding.js';
import { parseSource, readText } from '../engine/locate/plan-file.js';
import type { PlanObject } from '../engine/plan-object.js';
import { requireNamedAgents } from '../engine/process/preflight.js';
import type { RunOptions } from '../engine/run-options.js';
import type { Functions } from '../engine/runtime/functions.js';
import { deliversEachTask } from '../machines/delivery/standing.js';
import { limits } from '../plan/limits.js';
import type { Plan } from '../plan/plan.js';
import { Refusal } from '../plan/refusal.js';
import { notInMemory } from './base-effects.js';
import type { Files } from './memory/git.js';
import { requireScripts, type Scripts } from './scripts.js';

/** `repo` is ignored, so that a program can give the options that it would give to `openRun`. */
export interface TestRunOptions extends Pick<RunOptions, 'repo' | 'actors' | 'inspect' | 'signal'> {
  plan: PlanObject;
  scripts?: Scripts;
  /** The files of the base. */
  files?: Files;
  /** Where the clock starts. */
  now?: Date;
}

/** What one life of the program brings to the run. */
export interface Program {
  options: TestRunOptions;
  plan: Plan;
  functions: Functions;
}

export const readPrompt = (path: string) => readText(resolve(path), path, limits.promptBytes);

export async function programOf(options: TestRunOptions): Promise<Program> {
  const { plan: data, actors, scripts = {} } = options;
  if (typeof data !== 'object')
    throw new Refusal('usage', 'A test run takes its plan as an object.', 'For example: openTestRun({ plan: {} })');
  requireScripts(scripts);
  const plan = await parseSource({ folder: resolve(), data }, { actors });
  if (plan.repos) throw notInMemory('further repositories, and so no "repos"');
  if (deliversEachTask(plan)) throw notInMemory(`forge, and so no "deliver: ${plan.deliver}"`);
  if (plan.source?.label !== undefined) throw notInMemory('forge, and so no "source.label"');
  requireNamedAgents(plan);
  // The engine loads these when it first needs them, and the clock would take that wait for idleness.
  await Promise.all([import('xstate'), import('../persistence/index.js'), import('../plan/edit/task-edit.js')]);
  return { options, plan, functions: functionsOf(data, actors) };
}
