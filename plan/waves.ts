import type { GraphNode } from './graph.js';

/** A wave's barrier is scheduled like a task. No task can have its name. */
export const barrierOf = (wave: number, repo?: string) => `@wave-${wave}${repo === undefined ? '' : `:${repo}`}`;

export const repoOfBarrier = (name: string): string | undefined => name.split(':')[1];

export const waveOf = (name: string) => (name.startsWith('@wave-') ? Number.parseInt(name.slice(6), 10) : undefined);

/** The display name of a task or a barrier. */
export const shownAs = (name: string) => (waveOf(name) === undefined ? name : name.slice(1));

export type Waved = GraphNode & { wave?: number; repo?: string };

/** One barrier for each wave in each repository where it has tasks: by wave, and the home repository's first. */
export function barriersOf(tasks: readonly Waved[]): Array<{ id: string; wave: number; repo?: string }> {
  const all = tasks.flatMap(({ wave, repo }) => (wave === undefined ? [] : { id: barrierOf(wave, repo), wave, repo }));
  const distinct = [...new Map(all.map((each) => [each.id, each])).values()];
  return distinct.sort((a, b) => a.wave - b.wave || (a.id < b.id ? -1 : 1));
}

/** Adds barriers to the graph. A barrier needs its wave's tasks, and the whole next wave needs the barrier. */
export function withBarriers(tasks: readonly Waved[]): readonly GraphNode[] {
  const all = barriersOf(tasks);
  if (all.length === 0) return tasks;
  const byWave = new Map<number, string[]>();
  for (const { id, wave } of all) byWave.set(wave, [...(byWave.get(wave) ?? []), id]);
  const groups = [...byWave.values()];
  const before = new Map([...byWave.keys()].map((wave, index) => [wave, groups[index - 1] ?? []]));
  const barriers = new Map(all.map(({ id, wave }) => [id, { id, needs: [...(before.get(wave) ?? [])] }]));
  const nodes = tasks.map(({ id, needs, wave, repo }) => {
    if (wave === undefined) return { id, needs };
    barriers.get(barrierOf(wave, repo))?.needs.push(id);
    return { id, needs: [...needs, ...(before.get(wave) ?? [])] };
  });
  return [...nodes, ...barriers.values()];
}

/** The barrier that a person means by `wave-2`, `wave:2`, `2` or `wave-2:api`, unless a task has that id. */
export function barrierNamed(tasks: readonly Waved[], text: string): string | undefined {
  const [, number, repo] = /^(?:@?wave[-:/ ]?)?(\d+)(?::(.+))?$/.exec(text) ?? [];
  const all = barriersOf(number === undefined ? [] : tasks).filter(({ wave }) => wave === Number(number));
  // The repository need not be named if the wave has only one.
  const meant = all.find((each) => each.repo === repo || (repo === undefined && all.length === 1));
  return meant && !tasks.some(({ id }) => id === text) ? meant.id : undefined;
}
