import { fromPromise, setup } from 'xstate';

export interface ArchiveContext {
  /** The archive's name. */
  name: string;
  /** False if only refs are left of the run. */
  hasFolder: boolean;
  /** The tips that `finish` delivered. A run that is given up has none. */
  delivered: Array<{ repo?: string; commit: string | null }>;
}

export type ArchiveStep = 'stopWork' | 'moveRefs' | 'release' | 'moveFolder' | 'sweep';

const missing = fromPromise<void, ArchiveContext>(() => Promise.reject(new Error('No archive step was provided.')));

const perform = (src: ArchiveStep, onDone: string) => ({
  invoke: { id: src, src, input: ({ context }: { context: ArchiveContext }) => context, onDone },
});

/**
 * Sets a run aside, for `finish` or `run --fresh`. Once a ref may have moved the run cannot go on, so the `committed`
 * states are stored, and whoever next takes the lock goes on from there. Each step is safe to repeat.
 */
export const archiveMachine = setup({
  types: {} as { context: ArchiveContext; input: ArchiveContext },
  actors: { stopWork: missing, moveRefs: missing, release: missing, moveFolder: missing, sweep: missing },
  guards: { hasFolder: ({ context }) => context.hasFolder },
}).createMachine({
  id: 'archive',
  context: ({ input }) => input,
  initial: 'starting',
  states: {
    starting: { always: [{ guard: 'hasFolder', target: 'stoppingWork' }, { target: 'sweeping' }] },
    stoppingWork: perform('stopWork', 'movingRefs'),
    movingRefs: { tags: 'committed', ...perform('moveRefs', 'releasing') },
    releasing: { tags: 'committed', ...perform('release', 'movingFolder') },
    movingFolder: { tags: 'committed', ...perform('moveFolder', 'sweeping') },
    sweeping: perform('sweep', 'archived'),
    archived: { type: 'final' },
  },
});
