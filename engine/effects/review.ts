import { type InputOf, type OutputOf, present } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { repoOf } from '../../plan/repositories.js';
import { barrierOf } from '../../plan/waves.js';
import type { Engine } from '../engine.js';

/** The readers that one key started are `<key>-1`, `<key>-2` and so on. */
const readingName = (key: string, index: number) => `${key}-${index + 1}`;

export function readingsOf({ machines }: Engine, key: string): string[] {
  const names: string[] = [];
  while (machines.reading.states.has(readingName(key, names.length))) names.push(readingName(key, names.length));
  return names;
}

export function read(
  { machines }: Engine,
  { key, commissions, infraRetries }: InputOf<'read'>,
): Promise<OutputOf<'read'>> {
  return Promise.all(
    commissions.map(async (commission, index) => {
      const name = readingName(key, index);
      machines.reading.wake(name, { name, commission, infraRetries });
      return present((await machines.reading.until(name, ({ isDone }) => isDone)).context.opinion);
    }),
  );
}

/** The tasks of the key's wave that have landed. */
function landedIn({ plan, machines }: Engine, key: string) {
  return plan.tasks.flatMap(({ id, wave, repo }) => {
    const state =
      wave !== undefined && barrierOf(wave, repo) === ownerOf(key) ? machines.task.states.get(id) : undefined;
    return state?.path === 'landed' ? { id, commit: present(state.context.commit), context: state.context } : [];
  });
}

export async function gather(engine: Engine, { key }: InputOf<'gather'>): Promise<OutputOf<'gather'>> {
  const landed = landedIn(engine, key);
  const work =
    landed.length > 0
      ? await engine.world.spanOf(
          landed.map(({ commit }) => commit),
          repoOf(engine.plan, ownerOf(key)),
        )
      : undefined;
  if (!work) return null;
  const assumptions = landed
    .flatMap(({ id, context }) => context.assumptions.map((assumption) => `${id}: ${assumption}`))
    .slice(0, 50);
  const checkedBy = landed.find(({ commit }) => commit === work.commit)?.context.checkedBy ?? null;
  return { work, assumptions, checkedBy, assessment: await engine.world.assess({ key, work }) };
}

export async function attribute(engine: Engine, { key, files }: InputOf<'attribute'>): Promise<OutputOf<'attribute'>> {
  const landed = landedIn(engine, key);
  const changed = await engine.world.changedPaths(
    landed.map(({ commit }) => commit),
    repoOf(engine.plan, ownerOf(key)),
  );
  const changersOf = (file: string) =>
    landed.filter(({ commit }) => changed.get(commit)?.includes(file)).map(({ id }) => id);
  return Object.fromEntries(files.map((file) => [file, changersOf(file).slice(0, 50)]));
}
