import { z } from 'zod';
import { is } from '../../machines/tags.js';
import { barrierNamed, shownAs } from '../../plan/waves.js';
import { busy } from '../busy.js';
import type { Engine } from '../engine.js';
import { stateOfOwner } from '../runtime/machine-registry.js';
import { requireOwner } from '../unknown-task.js';
import { answer } from './answer.js';
import { approveOrReject } from './approve.js';
import { cancelOrSkip } from './cancel.js';
import { claim, submit } from './claim.js';
import { finishLanded } from './finish-landed.js';
import { pathOfOwner, refuse } from './refusals.js';
import { retry, retryOrApproveWave } from './retry.js';
import { revert } from './revert.js';
import { type Command, command as commandSchema, type Of, type Receipt } from './schema.js';
import { set } from './set.js';
import { signal } from './signal.js';
import { steer } from './steer.js';
import { stop } from './stop.js';
import { sync } from './sync.js';
import { waive } from './waive.js';

type Plain = Exclude<Command['type'], 'stop' | 'claim' | 'adopt' | 'do' | 'sync' | 'finish'>;

/** Each turns its command into an event for a machine, and returns the ids of the tasks that it changed. */
const handlers: { [Type in Plain]: (engine: Engine, command: Of<Type>) => string[] | Promise<string[]> } = {
  answer,
  approve: approveOrReject,
  cancel: cancelOrSkip,
  reject: approveOrReject,
  retry,
  revert,
  set,
  signal,
  skip: cancelOrSkip,
  steer,
  submit,
  waive,
};

const handle = <Type extends Plain>(engine: Engine, type: Type, command: Of<Type>) => handlers[type](engine, command);

async function apply(
  engine: Engine,
  command: Command,
  live: boolean,
): Promise<{ ids: string[] } & Pick<Receipt, 'claim' | 'intakes' | 'finishing'>> {
  // These wait for the engine to go idle, so they must not keep it busy.
  if (command.type === 'stop') return { ids: await stop(engine, command) };
  if (command.type === 'claim') return claim(engine, command);
  if (command.type === 'sync' || command.type === 'finish') {
    if (engine.runLoop.tidying) await engine.idle.busyWith(async () => engine.runLoop.tidying);
    if (!live)
      throw refuse(`${command.type} needs jobs, so it cannot be sent.`, `Call the run's own ${command.type}().`);
    if (engine.lifecycle.is('stopping')) throw busy('The engine is stopping.');
    if (command.type === 'sync') return { ids: [], intakes: await sync(engine) };
    const { type, by, ...options } = command;
    return { ids: [], finishing: await finishLanded(engine, { ...options, landed: true }) };
  }
  // The plan reloader has taken up the plan before any command gets here.
  if (command.type === 'adopt' || command.type === 'do') return { ids: [] };
  return engine.idle.busyWith(async () => {
    if (engine.runLoop.tidying) await engine.runLoop.tidying;
    const wave = barrierNamed(engine.config.plan.tasks, command.task ?? '');
    return { ids: wave ? retryOrApproveWave(engine, wave, command) : await handle(engine, command.type, command) };
  });
}

/** Checks a command, carries it out, and answers once its effect is on disk. */
export async function carryOut(engine: Engine, given: unknown, live: boolean): Promise<Receipt> {
  const { machines, config } = engine;
  const { data: command, error } = commandSchema.safeParse(given);
  if (!command) throw refuse(`That command cannot be carried out: ${z.prettifyError(error)}`, 'See: ashore --help');
  if ('task' in command && command.task !== undefined) requireOwner(config.plan, command.task);
  const result = await engine.lifecycle.unlessEnded(apply(engine, command, live));
  if (!result) throw busy('The engine ended before the command took effect.');

  const { ids, ...more } = result;
  const tasks = ids.map((id) => ({ id: shownAs(id), path: pathOfOwner(machines, id) }));
  const isFinished = (id: string) => is(stateOfOwner(machines, id), 'finished');
  const isReleased = ({ id, needs }: { id: string; needs: string[] }) =>
    ids.some((each) => needs.includes(each)) && needs.every(isFinished) && !isFinished(id);
  const released = command.type === 'skip' ? config.plan.tasks.filter(isReleased).map(({ id }) => id) : [];
  await engine.store.flushed();
  return { command: command.type, tasks, released, ...more, live };
}
