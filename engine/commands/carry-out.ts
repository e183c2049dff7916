import { sources } from '../../machines/finding.js';
import { runName } from '../../machines/keys.js';
import { standingOf } from '../../machines/run/schedule.js';
import type { TaskEvent } from '../../machines/task/events.js';
import type { Halt } from '../../machines/values.js';
import { Refusal } from '../../plan/refusal.js';
import { barrierNamed, shownAs } from '../../plan/waves.js';
import type { Engine } from '../engine.js';
import { requireOwner, requireTask } from '../unknown-task.js';
import { claim, submit } from './claim.js';
import { revert } from './revert.js';
import type { Command, Of, Receipt } from './schema.js';
import { requireAgent, set } from './set.js';

const refuse = (message: string, remedy: string) => new Refusal('usage', message, remedy);
const pathOf = ({ machines }: Engine, id: string) =>
  (machines.task.states.get(id) ?? machines.wave.states.get(id))?.path ?? 'pending';
const wrongState = (engine: Engine, id: string, rule: string) =>
  refuse(`${id} is ${pathOf(engine, id)}, and ${rule}.`, `See where it stands: ashore why ${id}`);

/** Turns a command into an event for a machine, and answers once that is on disk. */
export async function decide(engine: Engine, command: Command): Promise<Omit<Receipt, 'live'>> {
  if ('task' in command && command.task !== undefined) requireOwner(engine.plan, command.task);
  const result = await engine.unlessEnded(carryOut(engine, command));
  if (!result) throw new Refusal('busy', 'The engine ended before the command took effect.', 'Give it again.');
  const { ids, ...more } = result;
  const tasks = ids.map((id) => ({ id: shownAs(id), path: pathOf(engine, id) }));
  const isFinished = (id: string) => standingOf(pathOf(engine, id)) === 'finished';
  const isReleased = ({ id, needs }: { id: string; needs: string[] }) =>
    ids.some((each) => needs.includes(each)) && needs.every(isFinished) && !isFinished(id);
  const released = command.type === 'skip' ? engine.plan.tasks.filter(isReleased).map(({ id }) => id) : [];
  await engine.store.flushed();
  return { command: command.type, tasks, released, ...more };
}

/** `stop` and `claim` wait for the engine to come to rest, so they must not count as its activity. */
async function carryOut(engine: Engine, command: Command): Promise<{ ids: string[] } & Pick<Receipt, 'claim'>> {
  if (command.type === 'stop') return { ids: await stop(engine, command) };
  if (command.type === 'claim') return claim(engine, command);
  // The engine's owner has taken up the plan before it hands on any command.
  if (command.type === 'adopt') return { ids: [] };
  return {
    ids: await engine.activity.during(
      () => engine.runLoop.tidying?.then(() => apply(engine, command)) ?? apply(engine, command),
    ),
  };
}

async function apply(engine: Engine, command: Exclude<Command, Of<'stop' | 'claim' | 'adopt'>>): Promise<string[]> {
  const barrier = barrierNamed(engine.plan.tasks, command.task ?? '');
  if (barrier) return decideWave(engine, barrier, command);
  switch (command.type) {
    case 'approve':
    case 'reject':
      return judge(engine, command);
    case 'retry':
      return retry(engine, command);
    case 'cancel':
    case 'skip':
      return halt(engine, command);
    case 'waive':
      return waive(engine, command);
    case 'set':
      return set(engine, command);
    case 'submit':
      return submit(engine, command);
    case 'revert':
      return revert(engine, command);
    case 'steer':
      return steer(engine, command);
    case 'answer': {
      const { task, by, text } = command;
      if (engine.machines.task.send(task, { type: 'answer', by, text })) return [task];
      throw wrongState(engine, task, 'has asked no question');
    }
  }
}

async function stop(engine: Engine, { by, why = '' }: Of<'stop'>): Promise<string[]> {
  const { task, wave } = engine.machines;
  const started = [...task.unfinished(), ...wave.unfinished()].filter(
    (id) => standingOf(pathOf(engine, id)) === 'started',
  );
  engine.stop({ kind: 'stop', by, why });
  // With no engine running, jobs of the last one may be. Waking their machines ends them and commits their work.
  engine.wake((owner) => owner !== runName || engine.machines.check.unfinished().length > 0);
  await engine.activity.rest();
  return started;
}

function retry(engine: Engine, { task, by, note, recheck, agent }: Of<'retry'>): string[] {
  if (agent !== undefined) requireAgent(engine.plan, task, agent);
  const event: TaskEvent = { type: 'retry', by, note, recheck, agent };
  if (task === undefined) {
    const blocked = engine.plan.tasks.map(({ id }) => id).filter((id) => pathOf(engine, id) === 'blocked');
    const waves = engine.machines.wave
      .unfinished()
      .filter((name) => engine.machines.wave.send(name, { type: 'retry', by }));
    return [...blocked.filter((id) => engine.machines.task.send(id, event)), ...waves];
  }
  if (engine.machines.task.send(task, event)) return [task];
  if (pathOf(engine, task) !== 'blocked') throw wrongState(engine, task, 'only a blocked task can be retried');
  throw refuse(`${task} has no commit to check again.`, `Run its executor: ashore retry ${task}`);
}

async function halt(engine: Engine, { type, task, by, why = '' }: Of<'cancel' | 'skip'>): Promise<string[]> {
  const family = engine.machines.task;
  const event: TaskEvent = { type: 'halt', halt: { kind: type, by, why } satisfies Halt };
  const hasStopped = ({ path }: { path: string }) =>
    standingOf(path) !== 'started' || !family.states.get(task)?.context.halt;
  // One that is stopping already is let finish, and the command then applies to what it has become.
  if (family.states.get(task)?.context.halt && standingOf(pathOf(engine, task)) === 'started') {
    engine.wake((owner) => owner === task);
    await family.until(task, hasStopped);
  }
  const isReverting = pathOf(engine, task).startsWith('reverting');
  if (!family.send(task, event, { name: task })) {
    throw wrongState(engine, task, `so it cannot be ${type === 'skip' ? 'skipped' : 'cancelled'}`);
  }
  const { path } = await family.until(task, hasStopped);
  if ((path === 'landed') === isReverting) return [task];
  await engine.store.flushed();
  if (isReverting)
    throw refuse(`${task} was reverted before that could be stopped.`, `Land it again: ashore retry ${task} --recheck`);
  throw refuse(`${task} landed before it could be stopped.`, `See what landed: ashore diff ${task}`);
}

async function steer(engine: Engine, { task, by, text }: Of<'steer'>): Promise<string[]> {
  const family = engine.machines.task;
  if (requireTask(engine.plan, task).run !== undefined)
    throw refuse(`${task} runs a command, and has no agent to steer.`, 'Change its "run" in the plan.');
  if (family.send(task, { type: 'steer', by, text }, { name: task })) {
    await family.until(task, ({ path }) => path !== 'executing.stopping');
    return [task];
  }
  const isOver = standingOf(pathOf(engine, task)) === 'finished';
  const remedy = isOver
    ? 'Add a task to the plan.'
    : `To have it done over: ashore cancel ${task}, then: ashore retry ${task} --note "<text>"`;
  throw refuse(`${task} is ${pathOf(engine, task)}, so its agent has finished.`, remedy);
}

function judge(engine: Engine, { task, commit, ...event }: Of<'approve' | 'reject'>): string[] {
  if (pathOf(engine, task) !== 'accepting.approving') throw wrongState(engine, task, 'is not waiting for approval');
  const waiting = engine.machines.task.states.get(task)?.context.work?.commit ?? '';
  if (commit !== undefined && !waiting.startsWith(commit)) {
    throw refuse(
      `What waits for ${task} is commit ${waiting.slice(0, 10)}, not ${commit}.`,
      `See it: ashore diff ${task}`,
    );
  }
  engine.machines.task.send(task, event);
  return [task];
}

function decideWave(engine: Engine, name: string, { type, by }: Command): string[] {
  const wave = shownAs(name);
  if (type !== 'retry' && type !== 'approve')
    throw refuse(`${wave} is a wave, which can only be retried or approved.`, 'Name a task.');
  if (engine.machines.wave.send(name, { type, by })) return [name];
  throw refuse(
    `${wave} is ${pathOf(engine, name)}, and only a blocked wave can be retried or approved.`,
    `See where it stands: ashore why ${wave}`,
  );
}

function waive(engine: Engine, { task, by, finding }: Of<'waive'>): string[] {
  if (engine.machines.task.send(task, { type: 'waive', by, finding })) return [task];
  if (pathOf(engine, task) !== 'blocked')
    throw wrongState(engine, task, "only a blocked task's findings can be waived");
  const open = engine.machines.task.states.get(task)?.context.findings ?? [];
  if (open.some(({ id }) => id === finding)) {
    const remedy = `Repair it: ashore retry ${task}. Or correct the plan, then: ashore retry ${task} --recheck`;
    throw refuse(`${finding} cannot be waived: what lands must have merged and passed its checks.`, remedy);
  }
  const waivable = open.filter(({ source }) => sources[source].waivable).map(({ id }) => id);
  const remedy =
    waivable.length > 0 ? `These can be waived: ${waivable.join(', ')}` : `See its findings: ashore why ${task}`;
  throw refuse(`${task} has no open finding "${finding}".`, remedy);
}
