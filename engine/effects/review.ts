import { deliversEachTask } from '../../machines/delivery/standing.js';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { present } from '../../machines/present.js';
import { is } from '../../machines/tags.js';
import { barrierOf } from '../../plan/waves.js';
import type { MachineRegistry } from '../runtime/machine-registry.js';
import type { Uses } from '../runtime/runtime.js';

type Used = Uses<'config' | 'machines' | 'world'>;

/** The readers that one key started are `<key>-1`, `<key>-2` and so on. */
const readingName = (key: string, index: number) => `${key}-${index + 1}`;

export function readingsOf({ reading }: MachineRegistry, key: string): string[] {
  const names: string[] = [];
  while (reading.states.has(readingName(key, names.length))) names.push(readingName(key, names.length));
  return names;
}

export const read = ({ reading }: MachineRegistry, { key, commissions, infraRetries }: InputOf<'read'>) =>
  Promise.all(
    commissions.map(async (commission, index) => {
      const name = readingName(key, index);
      return present((await reading.complete(name, { name, commission, infraRetries })).opinion);
    }),
  );

/** The tasks of the key's wave that have landed and are not delivered, and their commits. A pull request is no review. */
function landedIn({ config, machines }: Used, key: string) {
  const landed = config.plan.tasks.flatMap(({ id, wave, repo }) => {
    const state =
      wave !== undefined && barrierOf(wave, repo) === ownerOf(key) ? machines.task.states.get(id) : undefined;
    const isOwed = !state?.context.delivered || (deliversEachTask(config.plan) && state.context.work !== null);
    return state && is(state, 'landed') && isOwed ? state.context : [];
  });
  return { landed, commits: landed.map(({ commit }) => present(commit)) };
}

export async function gather(uses: Used, { key }: InputOf<'gather'>): Promise<OutputOf<'gather'>> {
  const { landed, commits } = landedIn(uses, key);
  const work = landed.length > 0 && (await uses.world.spanOf(commits, uses.config.repoOf(key)));
  if (!work) return null;
  const assumptions = landed
    .flatMap(({ name, assumptions }) => assumptions.map((each) => `${name}: ${each}`))
    .slice(0, 50);
  const checkedBy = landed.find(({ commit }) => commit === work.commit)?.checkedBy ?? null;
  return { work, assumptions, checkedBy, assessment: await uses.world.assess({ key, work }) };
}

export async function attribute(uses: Used, { key, files }: InputOf<'attribute'>): Promise<OutputOf<'attribute'>> {
  const { landed, commits } = landedIn(uses, key);
  const changed = await uses.world.changedPaths(commits, uses.config.repoOf(key));
  const changersOf = (file: string) =>
    landed.filter(({ commit }) => changed.get(present(commit))?.includes(file)).map(({ name }) => name);
  return Object.fromEntries(files.map((file) => [file, changersOf(file).slice(0, 50)]));
}
