import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { isMap, isScalar, parseDocument, stringify } from 'yaml';
import { findRepository } from '../../actors/git/repository.js';
import { installedPrograms } from '../../actors/setup/agents.js';
import { requireWritable, writePlan } from '../../actors/setup/plan-files.js';
import { commandsOf, findToolchains, type Toolchain } from '../../actors/setup/toolchains.js';
import { type Program, parseProgram, programs } from '../../plan/agents.js';
import { importHeader } from '../../plan/import/write.js';
import { Refusal } from '../../plan/refusal.js';
import { planPath } from '../locate/locate-run.js';
import { parseSource } from '../locate/plan-file.js';
import { inFormatOf, printYaml } from './edit-plan.js';
import { findTaskLists, type Imported, importPlan } from './import.js';

export interface InitOptions {
  repo?: string;
  /** The file to write, in place of ashore.yaml at the repository's root. */
  plan?: string;
  /** The task list to import, relative to `repo`. The default is the repository's only unfinished list. */
  list?: string;
  /** The default is the first agent program that is installed. */
  agent?: string;
  /** Replace an existing plan. */
  force?: boolean;
}

/** Paths are relative to `repo`. */
export interface Initialised {
  file: string;
  isReplaced: boolean;
  agent?: string;
  installed: Program[];
  toolchains: Toolchain[];
  /** The lists that were found, and the one whose tasks are in the plan. */
  lists: Array<{ path: string; format: string }>;
  imported?: { path: string; format: string; tasks: number; finished: number };
  notices: string[];
}

/** Reading more lists would make `init` slow, and a person must choose among so many anyway. */
const maxListsRead = 20;

async function onlyUnfinished(root: string, lists: Initialised['lists'], notices: string[]) {
  const open: Imported[] = [];
  for (const { path } of lists.length > maxListsRead ? [] : lists) {
    const list = await importPlan({ repo: root, path }).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      notices.push(`${path} was passed over: ${error.message}`);
    });
    if (list && list.plan.tasks.length > 0) open.push(list);
  }
  return open.length === 1 ? open[0] : undefined;
}

/** The schema's path is relative if ashore is installed in the project, so that it works in every clone. */
function schemaFrom(root: string, path: string): string {
  const schema = fileURLToPath(new URL('../../../schema.json', import.meta.url));
  const local = join(root, 'node_modules/ashore/schema.json');
  return existsSync(local) ? relative(dirname(path), local) : pathToFileURL(schema).href;
}

/** Renders a key under a comment. With no value, it renders `example`, commented out. */
function entry(about: string, key: string, value: unknown, example?: string): string[] {
  const one = Array.isArray(value) && value.length <= 1 && typeof value[0] !== 'object' ? value[0] : value;
  if (one === undefined && example === undefined) return [];
  return [`# ${about}\n${one === undefined ? `# ${key}: ${example}\n` : stringify({ [key]: one }, { lineWidth: 0 })}`];
}

const noTasks = `# Write tasks here in place of the [], or have them proposed: ashore draft "<goal>"
tasks: []
#  - id: cart
#    prompt: Add a cart that keeps its lines in localStorage.
#  - id: checkout
#    needs: [cart]
#    prompt: Add a checkout page for the cart.
`;

/** The imported plan without its header, and without `verify`, which `settingsOf` merges with the project's. */
function tasksOf({ text, path, format, notices }: Imported): string {
  const document = parseDocument(text);
  document.delete('verify');
  document.commentBefore = null;
  const first = isMap(document.contents) && document.contents.items[0]?.key;
  if (isScalar(first)) Object.assign(first, { commentBefore: null, spaceBefore: false });
  return `${importHeader(`${path} (${format})`, notices)}\n${printYaml(document)}`;
}

function settingsOf(root: string, agent: string | undefined, toolchains: Toolchain[], list: Imported | undefined) {
  const { setup, generated, verify } = commandsOf(toolchains, list?.plan.verify);
  return [
    ...entry(`Who does the work: ${programs.join(', ')}, or one of these with :<model>.`, 'agent', agent, 'claude'),
    ...entry('Installs what a fresh worktree needs.', 'setup', setup),
    ...entry('Made anew when two tasks both change it.', 'generated', generated),
    ...(existsSync(join(root, '.env'))
      ? entry('Ignored files that worktrees get, and agents can then read.', 'copy', undefined, '.env')
      : []),
    ...entry('Every landing must pass this.', 'verify', verify, './run-tests'),
    ...entry('Once this is spent, no agent starts.', 'budget', undefined, '{ usd: 20 }'),
  ];
}

/** Writes a first plan from the repository's toolchains and task list. It runs none of the commands it finds. */
export async function initPlan({
  repo = '.',
  plan,
  list,
  agent: named,
  force = false,
}: InitOptions = {}): Promise<Initialised> {
  const repository = await findRepository(repo);
  const { root } = repository;
  const here = realpathSync(repo);
  const asked = planPath(here, plan, root);
  const path = plan !== undefined || existsSync(asked) ? asked : join(root, 'ashore.yaml');
  const file = relative(here, path);
  requireWritable(path, file, force, 'Name another file with -f, or replace it: ashore init --force');
  if (named !== undefined && !parseProgram(named))
    throw new Refusal('usage', `There is no agent "${named}".`, `Name one of ${programs.join(', ')}.`);

  const installed = installedPrograms();
  const agent = named ?? installed[0];
  const toolchains = await findToolchains(repository);
  const lists = findTaskLists(root);
  const notices: string[] = [];
  const taken =
    list === undefined ? await onlyUnfinished(root, lists, notices) : await importPlan({ repo, path: list });
  if (taken && join(root, taken.path) === path)
    throw new Refusal('usage', `${file} is the task list itself.`, 'Leave out -f, or name another file with it.');

  const modeline = `# yaml-language-server: $schema=${schemaFrom(root, path)}\n`;
  const yaml = [modeline, ...settingsOf(root, agent, toolchains, taken), taken ? tasksOf(taken) : noTasks].join('\n');
  const text = inFormatOf(file, yaml);
  await parseSource({ path, shownAs: file, text });
  const isReplaced = existsSync(path);
  const fromHere = (each: string) => relative(here, each.startsWith('/') ? each : join(root, each));
  return {
    file: relative(here, writePlan(path, text, force)),
    isReplaced,
    agent,
    installed,
    toolchains,
    lists: lists.map((each) => ({ ...each, path: fromHere(each.path) })),
    imported: taken && {
      path: fromHere(taken.path),
      format: taken.format,
      tasks: taken.plan.tasks.length,
      finished: taken.finished,
    },
    notices: [...notices, ...(taken?.notices ?? [])],
  };
}
