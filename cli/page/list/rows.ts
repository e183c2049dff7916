import { isSetAside, type TaskStatus } from '../../../engine/read/types.js';
import { needsAttention } from '../../views/phrases.js';
import { lineOf } from '../format.js';

export const groups = {
  needs: 'Needs you',
  working: 'Under way',
  pending: 'Pending',
  landed: 'Landed',
  skipped: 'Skipped',
};
type Group = keyof typeof groups;

export function groupOf(task: TaskStatus): Group {
  if (needsAttention(task)) return 'needs';
  if (isSetAside(task)) return 'skipped';
  return task.state === 'pending' || task.state === 'landed' || task.state === 'skipped' ? task.state : 'working';
}

const inGroup = (group: Group) => ({ label: groups[group], takes: (task: TaskStatus) => groupOf(task) === group });

export const filters: Record<string, { label: string; takes(task: TaskStatus): boolean }> = {
  '': { label: 'All', takes: () => true },
  needs: inGroup('needs'),
  blocked: { label: 'Blocked', takes: (task) => task.state === 'blocked' && !isSetAside(task) },
  working: inGroup('working'),
  pending: inGroup('pending'),
  landed: { label: groups.landed, takes: ({ state }) => state === 'landed' },
  skipped: inGroup('skipped'),
};

/** What a task needs, in a word. Among tasks that hold up as much, the quickest decisions come first. */
export const needs = {
  question: 'asks',
  approval: 'approve',
  step: 'step',
  blocked: 'blocked',
  manual: 'by hand',
  checkout: 'cannot land',
  function: 'function',
  budget: 'budget',
  delivery: 'delivery',
};
const needKinds = Object.keys(needs);

const isNeed = (kind = ''): kind is keyof typeof needs => needKinds.includes(kind);

export const needOf = ({ state, waiting }: TaskStatus) => {
  const kind: string | undefined = waiting?.kind;
  return state !== 'blocked' && isNeed(kind) ? kind : 'blocked';
};

const texts = new WeakMap<TaskStatus, string>();

function textOf(task: TaskStatus): string {
  const { id, formerly = [], title, repo, agent, path, commit, reason } = task;
  const text =
    texts.get(task) ??
    [id, ...formerly, title, repo, agent, path, commit, reason?.kind, lineOf(task)].join(' ').toLowerCase();
  texts.set(task, text);
  return text;
}

/** The tasks that have every word of the query. */
export function search(tasks: TaskStatus[], query: string): TaskStatus[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return words.length === 0 ? tasks : tasks.filter((task) => words.every((word) => textOf(task).includes(word)));
}

/** A task, with what gives it its place in the list. */
export interface Entry {
  id: string;
  group: Group;
  holdsUp: number;
  rank: number;
}

export type Row = Entry | { id?: undefined; group: Group };

export function entryOf(task: TaskStatus, holdsUp: (id: string) => number): Entry {
  const group = groupOf(task);
  const isNeedy = group === 'needs';
  return {
    id: task.id,
    group,
    holdsUp: isNeedy ? holdsUp(task.id) : 0,
    rank: isNeedy ? needKinds.indexOf(needOf(task)) : 0,
  };
}

/** The entries under their groups' headings. Within a group, those that tie stay in the plan's order. */
export const rowsOf = (entries: Entry[]): Row[] =>
  Object.keys(groups).flatMap((name) => {
    const own = entries
      .filter((entry) => entry.group === name)
      .sort((a, b) => b.holdsUp - a.holdsUp || a.rank - b.rank);
    return own[0] ? [{ group: own[0].group }, ...own] : [];
  });
