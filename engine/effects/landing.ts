import { type InputOf, type OutputOf, present } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { overlap } from '../../machines/landing/turns.js';
import { repoOf } from '../../plan/repositories.js';
import type { Engine } from '../engine.js';

type Parts = Pick<Engine, 'fleet' | 'gate' | 'world' | 'dispatcher' | 'plan'>;

const changedBy = ({ gate, world, plan }: Parts, key: string, commits: string[], signal: AbortSignal) =>
  gate.pass({ key }, signal, () => world.changedPaths(commits, repoOf(plan, ownerOf(key))));

/** Puts the work through the merge queue, unless another task has the turn at one of its files. */
export async function land(
  engine: Parts,
  { key, ...input }: InputOf<'land'>,
  signal: AbortSignal,
): Promise<OutputOf<'land'>> {
  const { fleet, dispatcher } = engine;
  const [task, { turns }, { commit, isRevert }] = [ownerOf(key), dispatcher, input.work];
  const takesTurns = !input.isBase && !isRevert;
  const askForTurn = async () => {
    const changed = await changedBy(engine, key, [commit], signal);
    signal.throwIfAborted();
    return turns.turnFor(task, changed.get(commit) ?? []);
  };

  if (takesTurns && !fleet.landing.states.has(key) && turns.hasRivals(task)) {
    const turn = await askForTurn();
    if (turns.isBehind(task, turn)) return { kind: 'stopped', turn };
  }
  fleet.landing.wake(key, { name: key, ticket: dispatcher.nextTicket(), ...input });
  dispatcher.wake();
  const outcome = present((await fleet.landing.until(key, ({ isDone }) => isDone)).context.outcome);
  return takesTurns && outcome.kind === 'conflicted' ? { ...outcome, turn: await askForTurn() } : outcome;
}

export async function awaitTurn(engine: Parts, { key, turn }: InputOf<'awaitTurn'>, signal: AbortSignal) {
  const { fleet, dispatcher, plan } = engine;
  const task = ownerOf(key);
  // What joined the queue before the task had its turn was not held back, and may change the same files.
  const queued = fleet.landing
    .unfinished()
    .filter((name) => fleet.landing.isAwake(name) && repoOf(plan, ownerOf(name)) === repoOf(plan, task))
    .map((name) => present(fleet.landing.states.get(name)).context)
    .filter(({ isBase }) => !isBase);
  if (queued.length > 0) {
    const changed = await changedBy(
      engine,
      key,
      queued.map(({ work }) => work.commit),
      signal,
    );
    const rivals = queued.filter(
      ({ name, work }) => fleet.landing.states.has(name) && overlap(turn.paths, changed.get(work.commit) ?? []),
    );
    await Promise.all(rivals.map(({ name }) => fleet.landing.until(name, ({ isDone }) => isDone)));
  }
  signal.throwIfAborted();
  const isUp = dispatcher.turns.untilUp(task, signal);
  dispatcher.wake();
  await isUp;
  return undefined;
}
