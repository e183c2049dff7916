import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { ifThere } from '../../actors/files.js';
import { findRepository } from '../../actors/git/repository.js';
import type { Conversion } from '../../plan/import/index.js';
import { limits } from '../../plan/limits.js';
import type { Plan } from '../../plan/plan.js';
import { asName, type ExtendedTexts, type PlanOptions, parseSource, readText, stemOf } from './plan-file.js';

/** Whether the file is another tool's task list. This is decided without loading the importers. */
function isTaskList(path: string, text: string): boolean {
  const hasKey = (...keys: string[]) => new RegExp(`(?<!\\\\)"(${keys.join('|')})"\\s*:`).test(text);
  if (/\.(md|markdown|tsv)$/i.test(path)) return true;
  if (/\.ya?ml$/i.test(path) || basename(path) === 'ashore.json') return false;
  if (!/^\s*\{/.test(text)) return /^[ \t]*\S+ \[[ xX]\] /m.test(text) && !/^tasks:/m.test(text);
  if (hasKey('userStories', 'testStrategy', 'subtasks')) return true;
  // A plan with a mistaken key is still a plan, so that the user is told of the mistake.
  return (
    hasKey('dependencies', 'details', 'status') && !hasKey('prompt', 'promptFile', 'run', 'needs', 'verify', 'agent')
  );
}

/** A task list has no place for the project's commands, so it gets those that `init` would write. */
async function withProjectCommands(plan: Conversion['plan'], root: string): Promise<object> {
  const repository = await findRepository(root).catch(() => undefined);
  if (!repository) return plan;
  const { commandsOf, findToolchains } = await import('../../actors/setup/toolchains.js');
  return { ...plan, ...commandsOf(await findToolchains(repository), plan.verify) };
}

export interface PlanFile {
  /** For a folder that holds a task list, the list's own path. */
  path: string;
  /** Changes whenever the plan does, but for a `promptFile` or an extended file. */
  text: string;
  isList?: boolean;
  parse(texts?: ExtendedTexts): Promise<Plan>;
}

/** Opens a plan, or a task list that stands for one. */
export async function openPlanFile(
  path: string,
  shownAs: string,
  root: string,
  options: PlanOptions,
): Promise<PlanFile> {
  const isFolder = ifThere(() => statSync(path))?.isDirectory();
  const text = isFolder ? '' : readText(path, shownAs, limits.planBytes);
  if (!isFolder && !isTaskList(path, text))
    return { path, text, parse: (texts) => parseSource({ path, shownAs, text }, options, texts) };

  const list = (await import('../setup/import.js')).readTaskList(root, path);
  for (const notice of list.notices) options.notice?.(notice);
  // A task list has no key with which to correct its name.
  const name =
    asName(list.name ?? stemOf(list.path))
      .slice(0, 60)
      .replace(/\.(?=\.|$|lock$)/g, '-') || 'tasks';
  return {
    path: list.path,
    isList: true,
    text: JSON.stringify([name, list.plan]),
    parse: async () => parseSource({ folder: root, data: await withProjectCommands(list.plan, root), name }, options),
  };
}
