import { createStore } from '@xstate/store';
import { useLayoutEffect, useReducer, useRef } from 'preact/hooks';
import type { TaskStatus } from '../../engine/read/types.js';
import type { Abilities, Step, Update } from '../inspector/protocol.js';

/** The view. It is kept in the address, so that each can be bookmarked. */
export type Route = Partial<Record<'view' | 'task' | 'tab' | 'machine' | 'at' | 'open' | 'q' | 'show', string>>;

export interface Page {
  run: Update['run'] | undefined;
  tasks: Map<string, TaskStatus>;
  /** The tasks' ids. It is another array whenever the graph has changed. */
  order: string[];
  steps: Map<string, Step[]>;
  /** For each task, a number that rises when its story changes. */
  versions: Map<string, number>;
  /** Rises with each new connection, after which whatever was fetched is fetched again. */
  epoch: number;
  abilities: Abilities;
  /** Set while the inspector is not heard from. `refusal` is what it said, if it answers at all. */
  outage: { since: number; refusal?: string } | undefined;
  route: Route;
  /** Text that has been typed and not yet sent, by what it is about. */
  drafts: Record<string, string>;
  /** What came of the last decision: its receipt, or why the form `refusedAt` was refused. */
  reply: { text: string; at: number; refusedAt?: string } | undefined;
  isHelpOpen: boolean;
}

const empty: Page = {
  ...{ run: undefined, tasks: new Map(), order: [], steps: new Map(), versions: new Map(), epoch: 0 },
  ...{ abilities: { mayDecide: false }, outage: undefined, route: {}, drafts: {}, reply: undefined },
  isHelpOpen: false,
};

function updated(page: Page, { isWhole, run, tasks, order, steps, touched }: Update): Page {
  const next = { ...page, run, outage: undefined, order: order ?? page.order, epoch: page.epoch + Number(isWhole) };
  if (isWhole && page.reply?.refusedAt) next.reply = undefined;
  if (tasks.length > 0 || order) {
    const changed = new Map(tasks.map((task) => [task.id, task]));
    const all = next.order.flatMap((id) => changed.get(id) ?? page.tasks.get(id) ?? []);
    next.tasks = new Map(all.map((task) => [task.id, task]));
  }
  if (steps.length > 0 || isWhole) next.steps = new Map(isWhole ? [] : page.steps);
  for (const step of steps) next.steps.set(step.task, [...(next.steps.get(step.task) ?? []), step]);
  next.versions = new Map(page.versions);
  for (const id of touched) next.versions.set(id, (page.versions.get(id) ?? 0) + 1);
  return next;
}

/** All the state that the page's parts share. */
export const store = createStore({
  context: empty,
  on: {
    updated: (page, { update }: { update: Update }) => updated(page, update),
    allowed: (page, { abilities }: Pick<Page, 'abilities'>) => ({ ...page, abilities }),
    lost: (page, { refusal }: { refusal?: string }) => ({
      ...page,
      outage: { since: page.outage?.since ?? Date.now(), refusal },
    }),
    went: (page, { route }: Pick<Page, 'route'>) => ({
      ...page,
      route,
      // A receipt stays until its reader moves on.
      reply: route.task === page.route.task && route.view === page.route.view ? page.reply : undefined,
    }),
    drafted: (page, { drafts }: Pick<Page, 'drafts'>) => ({ ...page, drafts }),
    replied: (page, { reply }: Pick<Page, 'reply'>) => ({ ...page, reply }),
    askedForHelp: (page, { isHelpOpen }: Pick<Page, 'isHelpOpen'>) => ({ ...page, isHelpOpen }),
  },
});

export const current = () => store.getSnapshot().context;

/** A part of the state. The component is drawn again when that part is another value. */
export function usePage<Part>(select: (page: Page) => Part): Part {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const latest = useRef({ select, part: select(current()) });
  latest.current = { select, part: select(current()) };
  useLayoutEffect(() => {
    const look = () => latest.current.select(current()) === latest.current.part || redraw();
    look();
    return store.subscribe(look).unsubscribe;
  }, []);
  return latest.current.part;
}

/** A task, or a wave's review. */
export const taskNamed = ({ tasks, run }: Page, id: string) =>
  tasks.get(id) ?? run?.waves.find((wave) => wave.id === id);
