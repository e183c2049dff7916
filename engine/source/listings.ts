import type { Entry } from '../../actors/sources/source.js';
import { withAdded } from '../../plan/added.js';
import { findCycles } from '../../plan/graph.js';
import type { Plan } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';

// How a source's entries become tasks. `status` calls this, so the file imports no schema.

/** An entry as the run keeps it. */
export interface Listing extends Entry {
  /** The tasks that it needs. They are fixed once it has begun. */
  after: string[];
  /** Why it is not a task yet. */
  hold?: string;
  /** The source no longer asks for it. After a day it `isGone` from the plan too, unless it has landed. */
  withdrawn?: { why: string; isClosed: boolean; at: number; isGone?: boolean };
  /** The plan's agent when it was listed. */
  usualAgent?: string;
}

export const withEntries = (plan: Plan, entries: Iterable<Listing>) =>
  withAdded(
    plan,
    [...entries].flatMap(({ id, words, after, hold, withdrawn, usualAgent }) =>
      words && !hold && !withdrawn?.isGone ? { id, ...words, needs: after, usualAgent } : [],
    ),
  );

/** The plan with one task as its source would give it, by which to judge the plan before there is any. */
export const withSampleTask = (plan: Plan) =>
  plan.source ? withAdded(plan, [{ id: "the source's tasks", prompt: 'A sample' }]) : plan;

interface Standings {
  /** The ids of the plan's own tasks. */
  planned: ReadonlySet<string>;
  hasBegun(id: string): boolean;
  hasLanded(id: string): boolean;
}

/** Works out `after` and `hold` for each entry that has not begun. */
export function placed(entries: ReadonlyMap<string, Listing>, { planned, hasBegun, hasLanded }: Standings): Listing[] {
  const open = [...entries.values()].filter(({ id }) => !hasBegun(id));
  const holds = new Map(open.flatMap(({ id, problem }) => (problem ? [[id, problem] as const] : [])));
  // A closed issue blocks nothing, but the work that it has led to must be built on.
  const stillBlocks = ({ id, isOpen }: Entry['needs'][number]) => {
    const other = entries.get(id);
    return other ? hasLanded(id) || !other.withdrawn?.isClosed : isOpen;
  };
  const needs = new Map(open.map(({ id, needs }) => [id, needs.filter(stillBlocks)]));
  const afterOf = ({ id, after }: Listing) => needs.get(id)?.map((need) => need.id) ?? after;
  for (const cycle of findCycles([...entries.values()].map((entry) => ({ id: entry.id, needs: afterOf(entry) }))))
    for (const id of cycle) if (needs.has(id)) holds.set(id, `its dependencies form a cycle: ${cycle.join(' → ')}`);

  const isTask = (id: string) =>
    planned.has(id) || (entries.has(id) && !holds.has(id) && !entries.get(id)?.withdrawn?.isGone);
  for (let count = -1; count !== holds.size; ) {
    count = holds.size;
    for (const [id, own] of needs) {
      const missing = own.filter((need) => !isTask(need.id)).map(({ name }) => name);
      if (missing.length > 0 && !holds.has(id))
        holds.set(
          id,
          `it depends on ${listed(missing)}, which ashore is not working on. It starts once that is closed, or is a task too`,
        );
    }
  }
  return open.map((entry) => ({ ...entry, after: afterOf(entry), hold: holds.get(entry.id) }));
}
