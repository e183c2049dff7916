import { fromPromise, toPromise } from 'xstate';
import { type ArchiveContext, type ArchiveStep, archiveMachine } from '../../machines/archive/machine.js';
import { saveEachTransition, writtenAhead } from '../../persistence/saved-actor.js';

export type ArchiveSteps = Record<ArchiveStep, (context: ArchiveContext) => Promise<unknown>>;

/** Runs the archive machine, from `stored` if there is that. The journal is being moved, so `save` keeps the snapshot. */
export function runArchive(
  steps: ArchiveSteps,
  input: ArchiveContext,
  stored: object | undefined,
  save: (snapshot: object) => Promise<void>,
) {
  let saving = Promise.resolve();
  const actorOf = (step: ArchiveSteps[ArchiveStep]) =>
    fromPromise<unknown, ArchiveContext>(({ input }) =>
      writtenAhead({ flushed: () => saving }).then(() => step(input)),
    );
  const actors = Object.fromEntries(Object.entries(steps).map(([name, step]) => [name, actorOf(step)]));
  const actor = saveEachTransition(archiveMachine.provide({ actors }), {
    id: 'archive',
    input,
    stored,
    // `toPromise` rejects with the error.
    onError: () => {},
    put(snapshot) {
      if (actor.getSnapshot().hasTag('committed')) saving = save(snapshot);
    },
  });
  return toPromise(actor.start());
}
