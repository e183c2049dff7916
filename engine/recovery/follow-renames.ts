import { present } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { newTask } from '../../machines/task/progress.js';
import type { Engine } from '../engine.js';
import { recordIds } from '../format.js';
import { noticeOfRename, renamesOf } from './find-renames.js';

const cause = { type: 'rename' };

/** Moves the record of each task that the plan has renamed, so that its work is not paid for again. */
export async function followRenames({ plan, machines, records, world }: Engine): Promise<void> {
  const renames = renamesOf(plan, machines.task.states, machines.delivery.states.values());
  for (const { context } of renames) await world.noteRename(context.name, present(context.formerly));

  // From here on nothing is awaited, so all of it goes into one batch.
  for (const { was, context } of renames) {
    const old = was.context.name;
    const reason = context.reason && {
      ...context.reason,
      remedy: context.reason.remedy.replaceAll(
        new RegExp(`(ashore \\w+) ${old.replaceAll('.', '\\.')}(?!\\S)`, 'g'),
        `$1 ${context.name}`,
      ),
    };
    machines.task.overwrite(
      context.name,
      { value: was.path, context: { ...context, reason }, isDone: was.isDone },
      cause,
    );
    // The old id may be used again, and must then not meet the keys of this task's jobs.
    machines.task.overwrite(old, { value: 'pending', context: { ...newTask(old), step: context.step + 1 } }, cause);
    // Its new delivery has the same branch, and so finds the same pull request.
    for (const name of machines.delivery.unfinished())
      if (ownerOf(name) === old) machines.delivery.overwrite(name, null, cause);
    records.put(recordIds.settings + context.name, { ...records.settings(old), ...records.settings(context.name) });
    records.warn(`renamed ${context.name}`, noticeOfRename(context));
  }
}
