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

/** Whether the state, or one that contains it, has any of these tags. */
export const is = (at: Position | undefined, ...tags: Tag[]) =>
  at !== undefined && tags.some((tag) => table[tag][at.kind]?.some((state) => isWithin(at.path, state)));

export const taskAt = (path: string): Position => ({ kind: 'task', path });

export type Standing = 'pending' | 'underWay' | 'blocked' | 'finished';

/** A task or a wave whose machine has not started yet is pending. */
export const standingOf = (at: Position | undefined): Standing =>
  at ? ((['finished', 'pending', 'blocked'] as const).find((tag) => is(at, tag)) ?? 'underWay') : 'pending';

export const isUnderWay = (at: Position | undefined) => standingOf(at) === 'underWay';
