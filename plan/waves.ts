import type { GraphNode } from './graph.js';

/** A wave's barrier is scheduled like a task. No task can have its name. */
export const barrierOf = (wave: number) => `@wave-${wave}`;

export const waveOf = (name: string) => (name.startsWith('@wave-') ? Number(name.slice(6)) : undefined);

/** What a person calls a task or a barrier. */
export const shownAs = (name: string) => (waveOf(name) === undefined ? name : name.slice(1));

export type Waved = GraphNode & { wave?: number };

export const wavesOf = (tasks: readonly Waved[]) =>
  [...new Set(tasks.flatMap(({ wave }) => wave ?? []))].sort((a, b) => a - b);

/** The dependency graph with a node for each wave, which needs the wave's tasks and is needed by the next wave's. */
export function withBarriers(tasks: readonly Waved[]): readonly GraphNode[] {
  const waves = wavesOf(tasks);
  if (waves.length === 0) return tasks;
  const before = new Map(waves.map((wave, index) => [wave, waves.slice(Math.max(0, index - 1), index).map(barrierOf)]));
  const barriers = new Map(waves.map((wave) => [wave, { id: barrierOf(wave), needs: [...(before.get(wave) ?? [])] }]));
  const nodes = tasks.map(({ id, needs, wave }) => {
    if (wave === undefined) return { id, needs };
    barriers.get(wave)?.needs.push(id);
    return { id, needs: [...needs, ...(before.get(wave) ?? [])] };
  });
  return [...nodes, ...barriers.values()];
}

/** The barrier that a person means by `wave-2`, `wave:2` or `2`, unless a task has that id. */
export function barrierNamed(tasks: readonly Waved[], text: string): string | undefined {
  const wave = Number(/^(?:@?wave[-:/ ]?)?(\d+)$/.exec(text)?.[1]);
  return tasks.some((task) => task.wave === wave) && !tasks.some(({ id }) => id === text) ? barrierOf(wave) : undefined;
}
