import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { runChain } from './chain.js';

/** Timing decides some points, such as which task has to make a worktree. More than this share means unstable labels. */
const mostByChance = { points: 0.25, kinds: 0.1 };
const mostChains = 200;

const hashOf = (text) => createHash('sha1').update(text).digest('hex');
const isEven = (text) => Number.parseInt(hashOf(text)[0], 16) % 2 === 0;

/** A label for each kind, picked by its hash, so that the kills spread over the run and do not all meet its first task. */
function oneOfEachKind(points) {
  const shuffled = points.toSorted((a, b) => hashOf(a.label).localeCompare(hashOf(b.label)));
  return new Map(shuffled.map(({ kind, label }) => [kind, label]));
}

/**
 * Kills the engine at every point of the undisturbed run, or at one of each kind. Recovery from one kill may step
 * over the next point, so chain follows chain until none is left. A chain with no kill is an undisturbed run itself:
 * what it does not reach is not in every run.
 */
export async function sweep(subject, undisturbed, { unit, at, killsAll, isSplit, onChain }) {
  const nameOf = (point) => (unit === 'points' ? point.label : point.kind);
  const isShare = (point) => !isSplit || isEven(nameOf(point)) === killsAll;
  const found = undisturbed.points.filter((point) => at.test(point.label) && isShare(point));
  const left = new Set(found.map(nameOf));
  const picked = unit === 'kinds' ? oneOfEachKind(found) : new Map();
  const tally = { found: left.size, chains: 0, kills: 0, executorsKilled: 0 };

  while (left.size > 0) {
    assert(tally.chains < mostChains, `${left.size} ${unit} were never hit, such as ${[...left][0]}`);
    const isPicky = tally.chains++ === 0;
    const { kills, executorsKilled } = await runChain(subject, {
      killsAll,
      expected: undisturbed.outcome,
      targets: () => [...left].map((name) => (isPicky && picked.get(name)) || name),
      onKill(points) {
        for (const point of points) left.delete(nameOf(point));
      },
    });
    tally.kills += kills;
    tally.executorsKilled += executorsKilled;
    onChain(`chain ${tally.chains}: ${kills} kills, ${left.size} ${unit} left`);
    if (kills === 0) break;
  }

  const byChance = [...left];
  assert(
    byChance.length <= tally.found * mostByChance[unit],
    `too many ${unit} did not recur:\n${byChance.join('\n')}`,
  );
  assert(tally.kills > 0, 'no engine was killed');
  if (killsAll && found.some(({ label }) => /executing.*: during order/.test(label)))
    assert(tally.executorsKilled > 0, 'no executor was killed');
  return { ...tally, hit: tally.found - left.size, byChance };
}
