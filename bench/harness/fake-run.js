import { locateRun } from '../../dist/engine/locate/locate-run.js';
import { drive } from '../../dist/engine/process/drive.js';
import { fakeEffects } from './fake-world.js';

/** Runs a plan as `ashore run` does, but over fake effects. `amend` may replace some of those. */
export async function runOverFakes({ plan, history, jobs, amend }) {
  const find = () => locateRun('.', plan);
  let done;
  const { status } = await drive(await find(), find, { jobs }, async (engine) => {
    const { world } = engine;
    const own = { key: '@run/0' };
    const start = await (engine.records.expectedTipIn(undefined) ? world.readTip(own) : world.resolveBase(own));
    const fake = fakeEffects(start.commit, history);
    // The engine takes its effects from the world when its first machine wakes, and puts the write-ahead gate on each.
    Object.assign(world, fake.effects, amend?.(fake));
    done = fake.done;
    await engine.runLoop.drain();
  });
  return { state: status.state, landed: status.tasks.filter(({ state }) => state === 'landed').length, ...done };
}
