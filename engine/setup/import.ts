import { existsSync, mkdirSync, readdirSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { ifThere } from '../../actors/files.js';
import { findRepository } from '../../actors/git/repository.js';
import { type Conversion, convert, formatNamed, formatNames, formatOf } from '../../plan/import/index.js';
import { type Found, searchForLists } from '../../plan/import/search.js';
import { type Files, folderOf, sourceAt } from '../../plan/import/source.js';
import { planText } from '../../plan/import/write.js';
import { limits } from '../../plan/limits.js';
import { Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import { parseSource, readText } from '../locate/plan-file.js';

export interface ImportOptions {
  /** The folder that `path` starts from. It need not be in a repository. */
  repo?: string;
  /** A task list, or a folder that holds one. */
  path: string;
  /** The format, instead of detecting it. */
  from?: string;
  /** Which of a Task Master file's lists to take. */
  tag?: string;
  /** A file to write the plan to, as JSON if its name says so. */
  out?: string;
  /** Replace that file if it exists. */
  force?: boolean;
}

export interface Imported extends Conversion {
  format: string;
  /** The list that was read, from the repository's root if it is inside. */
  path: string;
  /** The plan as YAML, with the notices as comments. */
  text: string;
}

function filesUnder(root: string): Files {
  const shown = (path: string) => (/^\.\.(\/|$)/.test(relative(root, path)) ? path : relative(root, path) || '.');
  return {
    root,
    shown,
    read: (path) =>
      ifThere(() => statSync(path))?.isFile() ? readText(path, shown(path), limits.planBytes) : undefined,
    list(folder) {
      try {
        return readdirSync(folder, { withFileTypes: true }).map((each) => each.name + (each.isDirectory() ? '/' : ''));
      } catch {
        // A search meets many folders that we may not read.
        return [];
      }
    },
  };
}

/** The task lists that a repository holds, nearest to its root first. */
export function findTaskLists(root: string): Array<{ path: string; format: string }> {
  const files = filesUnder(resolve(root));
  const found = searchForLists(files, files.root);
  return found.map(({ source, format }) => ({ path: files.shown(source.path), format: format.name }));
}

function listAt(files: Files, path: string, from: string | undefined): Found {
  const forced = from === undefined ? undefined : formatNamed(from);
  const shown = files.shown(path);
  const stats = ifThere(() => statSync(path));
  if (!stats) throw new Refusal('usage', `${shown} does not exist.`, 'Name a task list, or a folder that holds one.');
  const source = sourceAt(files, path);
  const format = forced && (!stats.isDirectory() || forced.recognises(source)) ? forced : formatOf(source);
  if (format && (!forced || format === forced)) return { source, format };

  const found = searchForLists(files, path);
  const own = found.filter((each) => folderOf(each.source.path) === path && path !== files.root);
  const wanted = found.filter((each) => each.format === forced);
  const [only, ...more] = [wanted, own, found].find((each) => each.length > 0) ?? [];
  if (only && more.length === 0) return { ...only, format: forced ?? only.format };
  if (only) {
    const paths = [only, ...more].map((each) => files.shown(each.source.path));
    throw new Refusal('usage', `${shown} holds ${paths.length} task lists: ${listed(paths)}.`, 'Name one of them.');
  }
  throw new Refusal(
    'plan',
    `${shown} ${stats.isDirectory() ? 'holds no' : 'is not a'} task list in a known format.`,
    `In Markdown, write each task as "- [ ] what to do". The formats for import --from: ${formatNames.join(', ')}.`,
  );
}

/** Both the given and the returned path are absolute. */
export function readTaskList(root: string, path: string, { from, tag }: Pick<ImportOptions, 'from' | 'tag'> = {}) {
  const { source, format } = listAt(filesUnder(root), path, from);
  if (tag !== undefined && format.name !== 'task-master') {
    throw new Refusal('usage', `Only Task Master has tags, and this list is ${format.name}.`, 'Leave out --tag.');
  }
  return { ...convert(source, format, tag), format: format.name, path: source.path };
}

/** Turns another tool's task list into a plan. It changes nothing but `out`. */
export async function importPlan({ repo = '.', path, out, force, ...choices }: ImportOptions): Promise<Imported> {
  const cwd = ifThere(() => realpathSync(repo)) ?? resolve(repo);
  const { root } = await findRepository(cwd).catch(() => ({ root: cwd }));
  const list = readTaskList(root, resolve(cwd, path), choices);
  const shown = filesUnder(root).shown(list.path);
  await parseSource({ folder: root, data: list.plan });
  const text = planText(list.plan, `${shown} (${list.format})`, list.notices);
  if (Buffer.byteLength(text) > limits.planBytes) {
    throw new Refusal('plan', `The plan for ${shown} would be larger than the limit of 16 MB.`, 'Split the list.');
  }
  if (out !== undefined) {
    const target = resolve(cwd, out);
    if (ifThere(() => realpathSync(target)) === realpathSync(list.path)) {
      throw new Refusal('usage', `${out} is the task list itself.`, 'Give --out another path, such as ashore.yaml.');
    }
    if (existsSync(target) && !force) {
      throw new Refusal('usage', `${out} exists already.`, 'Give --out another path, or replace it with --force.');
    }
    mkdirSync(dirname(target), { recursive: true });
    const written = out.endsWith('.json') ? `${JSON.stringify(list.plan, null, 2)}\n` : text;
    writeFileSync(target, written, { flag: force ? 'w' : 'wx' });
  }
  return { ...list, path: shown, text };
}
