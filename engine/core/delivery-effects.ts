import type { Checked } from '../../machines/delivery/context.js';
import { type InputOf, type OutputOf, present } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { knownIssuesIn } from '../../machines/review/memory.js';
import type { Engine } from './engine.js';

const unwanted = { kind: 'obstructed', message: 'it is being reverted', remedy: 'ashore run' } as const;

/** The commands that passed on the tree. */
export function commandsBehind({ fleet, papers }: Engine, { by }: Checked): string[] {
  const list = fleet.check.states.get(by ?? '')?.context.chosen?.list;
  return papers.list(list ?? '')?.checks.map(({ run }) => run) ?? [];
}

export async function publish(engine: Engine, input: InputOf<'publish'>): Promise<OutputOf<'publish'>> {
  const { fleet, plan, world, deliveries } = engine;
  const { taskDescription } = await import('../report/pull-request.js');
  if (!deliveries.isWanted(input.key)) return unwanted;
  const id = ownerOf(input.key);
  const { assumptions, review, waived, flaky } = present(fleet.task.states.get(id)).context;
  const { title = id, prompt, run } = plan.tasks.find((task) => task.id === id) ?? {};
  const description = taskDescription(
    {
      name: plan.name,
      id,
      title,
      asked: prompt ?? run ?? '',
      assumptions,
      flaky,
      knownIssues: knownIssuesIn(review, waived),
    },
    { ...input.checked, commands: commandsBehind(engine, input.checked) },
  );
  return world.publish({ ...input, description });
}

export const mergePull = async ({ world, deliveries }: Engine, input: InputOf<'mergePull'>) =>
  deliveries.isWanted(input.key) ? world.mergePull(input) : unwanted;
