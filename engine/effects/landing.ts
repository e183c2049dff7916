import type { InputOf, Landing } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { overlap } from '../../machines/landing/turns.js';
import { present } from '../../machines/present.js';
import type { Uses } from '../runtime/runtime.js';
import type { Scheduler } from '../schedule/scheduler.js';

type Used = Uses<'machines' | 'effects' | 'world' | 'config'> & { scheduler: Scheduler };

const changedBy = ({ effects, world, config }: Used, key: string, commits: string[], signal: AbortSignal) =>
  effects.run({ key }, signal, () => world.changedPaths(commits, config.repoOf(key)));

/** Puts the work through the merge queue, unless another task has the turn at one of its files. */
export async function land(uses: Used, { key, ...input }: InputOf<'land'>, signal: AbortSignal): Promise<Landing> {
  const { machines, scheduler } = uses;
  const [task, { turns }, { commit, isRevert }] = [ownerOf(key), scheduler.occupancy, input.work];
  const takesTurns = !input.isBase && !isRevert;
  const askForTurn = async () => {
    const changed = await changedBy(uses, key, [commit], signal);
    signal.throwIfAborted();
    return turns.turnFor(task, changed.get(commit) ?? []);
  };

  if (takesTurns && !machines.landing.states.has(key) && turns.hasRivals(task)) {
    const turn = await askForTurn();
    if (turns.isBehind(task, turn)) return { kind: 'stopped', turn };
  }
  if (takesTurns && !machines.landing.states.has(key) && machines.task.contextOf(task)?.tightened)
    return { kind: 'stopped' };
  const landing = machines.landing.complete(key, { name: key, ticket: scheduler.nextTicket(), ...input });
  scheduler.dispatchSoon();
  const outcome = present((await landing).outcome);
  return takesTurns && outcome.kind === 'conflicted' ? { ...outcome, turn: await askForTurn() } : outcome;
}

export async function awaitTurn(uses: Used, { key, turn }: InputOf<'awaitTurn'>, signal: AbortSignal) {
  const { machines, scheduler, config } = uses;
  const task = ownerOf(key);
  // What joined the queue before the task had its turn was not held back, and may change the same files.
  const queued = scheduler.queueIn(config.repoOf(key)).flatMap(({ context }) => (context.isBase ? [] : context));
  if (queued.length > 0) {
    const commits = queued.map(({ work }) => work.commit);
    const changed = await changedBy(uses, key, commits, signal);
    const rivals = queued.filter(
      ({ name, work }) => machines.landing.states.has(name) && overlap(turn.paths, changed.get(work.commit) ?? []),
    );
    await Promise.all(rivals.map(({ name }) => machines.landing.until(name, ({ isDone }) => isDone)));
  }
  signal.throwIfAborted();
  const isUp = scheduler.occupancy.turns.untilUp(task, signal);
  scheduler.dispatchSoon();
  await isUp;
  return undefined;
}
