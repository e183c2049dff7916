import type { ChartKind, MachineKind } from './keys.js';
import { type Paths, tagTable } from './tag-table.js';

// Code asks what a state means by its tags, so a chart can gain a state without changes elsewhere. `status` must start
// fast and cannot load XState, so the tags are looked up in a table that is generated from the charts.

type Tag = keyof typeof tagTable;

/** A state of this kind of machine, such as `accepting.verifying`. */
export type PathOf<Kind extends MachineKind> = Paths[Kind];

/** Where a machine stands. */
export interface Position {
  kind: ChartKind;
  path: string;
}

const table: Record<Tag, Partial<Record<ChartKind, string[]>>> = tagTable;

/** Whether the path is that state, or one inside it. */
export const isWithin = (path: string, state: string) => path.startsWith(state) && (path[state.length] ?? '.') === '.';

/** By kind and path. `status` asks a dozen times for each task. */
const known: Partial<Record<ChartKind, Map<string, Set<string>>>> = {};

function tagsOf({ kind, path }: Position): Set<string> {
  known[kind] ??= new Map();
  let tags = known[kind].get(path);
  if (!tags) {
    const held = Object.entries(table).filter(([, states]) => states[kind]?.some((state) => isWithin(path, state)));
    tags = new Set(held.map(([tag]) => tag));
    known[kind].set(path, tags);
  }
  return tags;
}

/** Whether the state, or one that contains it, has any of these tags. */
export function is(at: Position | undefined, ...tags: Tag[]): boolean {
  if (at === undefined) return false;
  const held = tagsOf(at);
  for (const tag of tags) if (held.has(tag)) return true;
  return false;
}

export const taskAt = (path: string): Position => ({ kind: 'task', path });

export type Standing = 'pending' | 'underWay' | 'blocked' | 'finished';

/** A task or a wave whose machine has not started yet is pending. */
export const standingOf = (at: Position | undefined): Standing =>
  at ? ((['finished', 'pending', 'blocked'] as const).find((tag) => is(at, tag)) ?? 'underWay') : 'pending';

export const isUnderWay = (at: Position | undefined) => standingOf(at) === 'underWay';
