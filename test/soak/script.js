import { randomOf } from '../simulator/random.js';

// What will happen to each task. Every hundred tasks get the same troubles in another order, so that they compare.

export const blockSize = 100;
const daysInBlock = 3;

/** By how many of a hundred tasks have each. A smaller block still has every kind. `jobs/claude` plays the acts. */
const tables = {
  act: { crashes: 2, botches: 3, asks: 3, bends: 2, sneaks: 1, shares: 3, strays: 1 },
  /** Whom the team kills while the task's agent, or its check, is at work. */
  victim: { engine: 1, agent: 1, service: 1, check: 1, everything: 1 },
  /** What is done to its pull request. */
  response: { reviews: 4, failsCi: 2, pushes: 2, pushesToBase: 2, heckles: 1, killsForge: 1 },
};
const dependents = 5;

/** The engine is killed as the forge gets a request of such a kind, or has just carried it out. */
const requests = [
  ['POST', 'status'],
  ['PATCH', 'status'],
  ['POST', 'pull'],
  ['PATCH', 'pull'],
  ['POST', 'reply'],
].flatMap(([method, what]) => ['before', 'after'].map((when) => ({ method, what, when })));
const ambushes = 5;

export const fewestTasks = 16;

function shuffled(random, items) {
  const left = [...items];
  return items.map(() => left.splice(random.between(0, left.length - 1), 1)[0]);
}

function blockOf(random, first, size, firstDay) {
  const share = (count) => Math.max(1, Math.round((count * size) / blockSize));
  const cardsOf = (kind) =>
    Object.entries(tables[kind]).flatMap(([name, count]) => Array(share(count)).fill({ [kind]: name }));
  const deal = (cards, to) => {
    for (const [index, task] of shuffled(random, to).entries()) Object.assign(task, cards[index]);
  };
  const tasks = Array.from({ length: size }, (_, index) => ({
    part: first + index,
    day: firstDay + Math.floor((index * daysInBlock) / size),
    act: 'works',
  }));
  // Two agents overspend side by side, late on the second day.
  const overspenders = tasks.filter(({ day }) => day === firstDay + 1).slice(-2);
  for (const task of overspenders) task.act = 'overspends';
  const others = tasks.filter((task) => !overspenders.includes(task));
  deal([...cardsOf('act'), ...cardsOf('victim')], others);
  deal(cardsOf('response'), tasks);
  // The teammate's line on the base conflicts with the task's.
  for (const task of tasks) task.shares = task.act === 'shares' || task.response === 'pushesToBase';
  for (const task of shuffled(random, others.slice(3)).slice(0, share(dependents)))
    task.needs = task.part - random.between(1, 3);
  // An ambush is laid when its task is filed. These come early enough for a request of every kind to follow.
  const early = tasks.slice(0, tasks.findLastIndex(({ response }) => response === 'reviews') + 1);
  for (const request of shuffled(random, requests).slice(0, ambushes)) {
    const task = random.pick(early);
    task.ambushes = [...(task.ambushes ?? []), request];
  }
  return tasks;
}

export function scriptOf(seed, count) {
  const random = randomOf(seed);
  const blocks = Math.max(1, Math.floor(count / blockSize));
  return Array.from({ length: blocks }, (_, block) => {
    const before = block * blockSize;
    return blockOf(random, before + 1, block === blocks - 1 ? count - before : blockSize, block * daysInBlock + 1);
  }).flat();
}
