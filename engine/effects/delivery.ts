import { describeAllowed, describeEdits } from '../../machines/describe-edits.js';
import { type InputOf, type OutputOf, present } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { knownIssuesIn } from '../../machines/review/memory.js';
import type { Finisher } from '../delivery/finisher.js';
import type { TaskDeliveries } from '../delivery/task-deliveries.js';
import type { Uses } from '../runtime/runtime.js';

type Used = Uses<'config' | 'machines' | 'world'> & { deliveries: TaskDeliveries; finisher: Finisher };

const unwanted = { kind: 'obstructed', message: 'it is being reverted', remedy: 'ashore run' } as const;

async function descriptionOf(
  { config, machines, world, deliveries, finisher }: Used,
  { key, whole, checked }: InputOf<'publish'>,
) {
  const { runDescription, taskDescription } = await import('../report/pull-request.js');
  const id = ownerOf(key);
  const commands = deliveries.commandsOf(checked.by, deliveries.of(id)?.context.landed.list);
  const pushed = await world.masked({ ...checked, commands });
  if (whole) {
    const report = await world.masked(await present(finisher.report)());
    const titles = report.landed.flatMap(({ title, repo }) => (repo === whole.repo ? title : []));
    return runDescription(report, titles, pushed);
  }
  const { assumptions, review, waived, flaky, account, edits, rulings, message } = present(machines.task.contextOf(id));
  const { title = id, prompt, run } = config.task(id) ?? {};
  const facts = {
    ...{ name: config.plan.name, id, asked: prompt ?? run ?? '', summary: account?.summary, assumptions, flaky },
    title: message?.split('\n', 1)[0] ?? title,
    checkEdits: [...describeEdits(edits), ...describeAllowed(rulings)],
    knownIssues: knownIssuesIn(review, waived),
  };
  return taskDescription(await world.masked(facts), pushed);
}

/** Only `finish` has notes, and gathering them takes a look at every delivery. */
export const withNotes = <Input extends Pick<InputOf<'survey'>, 'whole'>>({ deliveries }: Used, input: Input) => ({
  ...input,
  notes: input.whole && deliveries.notesIn(input.whole.repo),
});

export const publish = async (uses: Used, input: InputOf<'publish'>): Promise<OutputOf<'publish'>> =>
  input.whole || uses.deliveries.isWanted(input.key)
    ? uses.world.publish({ ...withNotes(uses, input), describe: () => descriptionOf(uses, input) })
    : unwanted;

export const mergePull = async ({ world, deliveries }: Used, input: InputOf<'mergePull'>) =>
  input.whole || deliveries.isWanted(input.key) ? world.mergePull(input) : unwanted;
