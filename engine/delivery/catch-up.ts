import { ownerOf } from '../../machines/keys.js';
import { is, isUnderWay } from '../../machines/tags.js';
import type { Uses } from '../runtime/runtime.js';
import type { Scheduler } from '../schedule/scheduler.js';

/** Waits until each commit on the branch is known as its task's. A killed engine may have moved the branch and not noted it. */
export async function catchUp({
  machines,
  scheduler,
  idle,
}: Uses<'machines' | 'idle'> & { scheduler: Scheduler }): Promise<void> {
  const landing = () =>
    [...machines.landing.states].flatMap(([name, state]) => {
      const task = machines.task.states.get(ownerOf(name));
      const isAwaited = isUnderWay(task) && name.endsWith(`/${task?.context.step}`);
      return isAwaited && is(state, 'advancing', 'landed') ? ownerOf(name) : [];
    });
  const owners = new Set(landing());
  scheduler.resume((owner) => owners.has(owner));
  await Promise.race([scheduler.until(() => landing().length === 0), idle.untilQuiet()]);
}
