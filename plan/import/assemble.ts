import { path as pathSchema } from '../schema/values.js';
import { listed } from '../warnings.js';
import type { ImportedTask, Item, ReadOptions, TaskList } from './format.js';

const idOf = (written: string) =>
  [...written.replace(/[^\p{L}\p{M}\p{N}._-]+/gu, '-').replace(/^-+/, '')].slice(0, 60).join('').replace(/-+$/, '') ||
  'task';

/** Finished items get ids too, so that finishing one item never renames another. */
function assignUniqueIds(items: Item[]): Map<Item, string> {
  const taken = new Set<string>();
  const repeats = new Map<string, number>();
  const written = new Set(items.map(({ id }) => idOf(id)));
  return new Map(
    items.map((item) => {
      const first = idOf(item.id);
      let id = first;
      while (taken.has(id) || (id !== first && written.has(id))) {
        repeats.set(first, (repeats.get(first) ?? 1) + 1);
        id = `${first}-${repeats.get(first)}`;
      }
      taken.add(id);
      return [item, id];
    }),
  );
}

/** From the strictest to the loosest: projects change the case, the prefix and the padding of their ids. */
const spellings = [
  (id: string) => id,
  (id: string) => id.toLowerCase(),
  (id: string) => /^[\p{L}_#-]*(\d[\d.]*)$/u.exec(id)?.[1]?.replace(/(^|\.)0+(?=\d)/g, '$1'),
];

/** Builds a lookup from an id to its open items. It returns [] for a finished id, and undefined for an unknown one. */
function openItemLookup({ items, finishedElsewhere = [] }: TaskList): (id: string) => Item[] | undefined {
  const indexes = spellings.map((spell) => {
    const index = new Map<string | undefined, Item[]>(finishedElsewhere.map((id) => [spell(id), []]));
    const met = new Set(index.keys());
    for (const item of items) {
      for (const id of [item.id, ...(item.parts ?? []).filter((part) => !met.has(spell(part)))]) {
        const found = index.get(spell(id)) ?? [];
        index.set(spell(id), found);
        if (item.state === 'open') found.push(item);
      }
    }
    index.delete(undefined);
    return (id: string) => index.get(spell(id));
  });
  return (id) => indexes.map((find) => find(id.trim())).find(Boolean);
}

/** A stable topological sort. It removes any edge that closes a cycle. */
function sortByNeeds(tasks: ImportedTask[], notice: ReadOptions['notice']): ImportedTask[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const seen = new Set<ImportedTask>();
  const placed = new Set<ImportedTask>();
  for (const first of tasks) {
    const trail = seen.has(first) ? [] : [{ task: first, next: 0 }];
    for (let step = trail.at(-1); step; step = trail.at(-1)) {
      const { task } = step;
      seen.add(task);
      const need = byId.get(task.needs[step.next] ?? '');
      if (!need) {
        placed.add(task);
        trail.pop();
      } else if (placed.has(need)) step.next++;
      else if (!seen.has(need)) trail.push({ task: need, next: 0 });
      else {
        task.needs.splice(step.next, 1);
        notice(`${task.id} needs ${need.id}, which closes a cycle. That edge is left out.`);
      }
    }
  }
  return [...placed];
}

/** A task cannot wait for a later wave, so its dependencies move up to its own wave. */
function pullNeedsForward(order: ImportedTask[], notice: ReadOptions['notice']): void {
  const latest = new Map<string, number>();
  for (const task of order.toReversed()) {
    const limit = latest.get(task.id) ?? Number.POSITIVE_INFINITY;
    if (task.wave !== undefined && task.wave > limit) {
      notice(`${task.id} moves from wave ${task.wave} to wave ${limit}, where it is needed.`);
      task.wave = limit;
    }
    for (const need of task.needs) latest.set(need, Math.min(task.wave ?? limit, latest.get(need) ?? limit));
  }
}

/** Tells the user, before a run, which tasks may land with no change and which would fail for it. */
function warnOfEmptyTasks(ids: Map<Item, string>, notice: ReadOptions['notice']): void {
  const open = [...ids].filter(([{ state }]) => state === 'open');
  const allowed = open.flatMap(([item, id]) => (item.allowEmpty ? id : []));
  const doubtful = open.flatMap(([item, id]) => (item.mayNeedNoWork && !item.allowEmpty ? id : []));
  if (allowed.length > 0)
    notice(`These only ask for a check, so they have "allowEmpty" and may land with no change: ${allowed.join(', ')}.`);
  if (doubtful.length > 0) {
    notice(
      `These are optional or may be finished, but must change something to land: ${listed(doubtful)}. Remove those that need no work, or give them "allowEmpty".`,
    );
  }
}

/** Converts the open items to valid plan tasks. */
export function assemble(list: TaskList, { notice }: ReadOptions): ImportedTask[] {
  const ids = assignUniqueIds(list.items);
  const find = openItemLookup(list);
  const cancelled = list.items.filter(({ state }) => state === 'cancelled').map(({ id, title }) => `${id} (${title})`);
  if (cancelled.length > 0) notice(`Left out as cancelled: ${listed(cancelled)}.`);

  const tasks = [...ids].flatMap(([item, id]): ImportedTask[] => {
    if (item.state !== 'open') return [];
    if (id !== item.id && /\d/.test(item.id)) notice(`The id "${item.id}" is taken or not allowed, and became ${id}.`);
    const needs = item.needs.flatMap((need) => {
      const found = find(need);
      if (!found) notice(`${id} needs "${need}", which is not in the list. That edge is left out.`);
      return (found ?? []).filter((each) => each !== item).flatMap((each) => ids.get(each) ?? []);
    });
    const paths = (written: string[] = []) =>
      written.filter((path) => {
        const isInside = pathSchema.safeParse(path).success;
        if (!isInside) notice(`${id} names "${path}", which is not a path inside the repository. It is left out.`);
        return isInside;
      });
    const title = item.title.replace(/\s+/g, ' ').trim() || id;
    const { wave, lock, verify, forbidPatterns, maxNewDependencies, allowEmpty, run } = item;
    const rest = {
      wave,
      files: paths(item.files),
      lock,
      verify,
      requires: paths(item.requires),
      forbids: paths(item.forbids),
      forbidPatterns,
      maxNewDependencies,
      allowEmpty,
      run,
      prompt: run === undefined ? item.prompt?.trim() || title : undefined,
    };
    const present = Object.entries(rest).filter(([, value]) =>
      Array.isArray(value) ? value.length > 0 : value !== undefined,
    );
    return [{ id, title, needs: [...new Set(needs)], ...Object.fromEntries(present) }];
  });

  warnOfEmptyTasks(ids, notice);
  const order = sortByNeeds(tasks, notice);
  pullNeedsForward(order, notice);
  if (!list.isSequence) return tasks;
  // A chain in this order implies every stated edge.
  return order.map((task, index) => ({
    ...task,
    needs: order.slice(Math.max(0, index - 1), index).map(({ id }) => id),
  }));
}
