import { type InputOf, type OutputOf, present } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { overlap } from '../../machines/landing/turns.js';
import { repoOf } from '../../plan/repositories.js';
import type { Engine } from '../engine.js';

type Parts = Pick<Engine, 'machines' | 'gate' | 'world' | 'scheduler' | 'plan'>;

const changedBy = ({ gate, world, plan }: Parts, key: string, commits: string[], signal: AbortSignal) =>
  gate.pass({ key }, signal, () => world.changedPaths(commits, repoOf(plan, ownerOf(key))));

/** Puts the work through the merge queue, unless another task has the turn at one of its files. */
export async function land(
  engine: Parts,
  { key, ...input }: InputOf<'land'>,
  signal: AbortSignal,
): Promise<OutputOf<'land'>> {
  const { machines, scheduler } = engine;
  const [task, { turns }, { commit, isRevert }] = [ownerOf(key), scheduler, input.work];
  const takesTurns = !input.isBase && !isRevert;
  const askForTurn = async () => {
    const changed = await changedBy(engine, key, [commit], signal);
    signal.throwIfAborted();
    return turns.turnFor(task, changed.get(commit) ?? []);
  };

  if (takesTurns && !machines.landing.states.has(key) && turns.hasRivals(task)) {
    const turn = await askForTurn();
    if (turns.isBehind(task, turn)) return { kind: 'stopped', turn };
  }
  machines.landing.wake(key, { name: key, ticket: scheduler.nextTicket(), ...input });
  scheduler.wake();
  const outcome = present((await machines.landing.until(key, ({ isDone }) => isDone)).context.outcome);
  return takesTurns && outcome.kind === 'conflicted' ? { ...outcome, turn: await askForTurn() } : outcome;
}

export async function awaitTurn(engine: Parts, { key, turn }: InputOf<'awaitTurn'>, signal: AbortSignal) {
  const { machines, scheduler, plan } = engine;
  const task = ownerOf(key);
  // What joined the queue before the task had its turn was not held back, and may change the same files.
  const queued = machines.landing
    .unfinished()
    .filter((name) => machines.landing.isAwake(name) && repoOf(plan, ownerOf(name)) === repoOf(plan, task))
    .map((name) => present(machines.landing.states.get(name)).context)
    .filter(({ isBase }) => !isBase);
  if (queued.length > 0) {
    const changed = await changedBy(
      engine,
      key,
      queued.map(({ work }) => work.commit),
      signal,
    );
    const rivals = queued.filter(
      ({ name, work }) => machines.landing.states.has(name) && overlap(turn.paths, changed.get(work.commit) ?? []),
    );
    await Promise.all(rivals.map(({ name }) => machines.landing.until(name, ({ isDone }) => isDone)));
  }
  signal.throwIfAborted();
  const isUp = scheduler.turns.untilUp(task, signal);
  scheduler.wake();
  await isUp;
  return undefined;
}
