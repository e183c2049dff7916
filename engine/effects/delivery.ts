import { type InputOf, type OutputOf, present } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { knownIssuesIn } from '../../machines/review/memory.js';
import type { Engine } from '../engine.js';

const unwanted = { kind: 'obstructed', message: 'it is being reverted', remedy: 'ashore run' } as const;

/** The commands that this check machine passed, or else those of the list. */
export function commandsOf({ machines, records }: Engine, check: string | null, list?: string | null): string[] {
  const name = check === null ? list : machines.check.states.get(check)?.context.chosen?.list;
  return records.list(name ?? '')?.checks.map(({ run }) => run) ?? [];
}

export async function publish(engine: Engine, input: InputOf<'publish'>): Promise<OutputOf<'publish'>> {
  const { machines, plan, world, deliveries } = engine;
  if (!deliveries.isWanted(input.key)) return unwanted;
  const id = ownerOf(input.key);
  const { assumptions, review, waived, flaky } = present(machines.task.states.get(id)).context;
  const { title = id, prompt, run } = plan.tasks.find((task) => task.id === id) ?? {};
  const describe = async () =>
    (await import('../report/pull-request.js')).taskDescription(
      {
        name: plan.name,
        id,
        title,
        asked: prompt ?? run ?? '',
        assumptions,
        flaky,
        knownIssues: knownIssuesIn(review, waived),
      },
      { ...input.checked, commands: commandsOf(engine, input.checked.by, deliveries.of(id)?.context.landed.list) },
    );
  return world.publish({ ...input, describe });
}

export const mergePull = async ({ world, deliveries }: Engine, input: InputOf<'mergePull'>) =>
  deliveries.isWanted(input.key) ? world.mergePull(input) : unwanted;
