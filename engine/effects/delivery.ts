import { describeAllowed, describeEdits } from '../../machines/describe-edits.js';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { present } from '../../machines/present.js';
import { knownIssuesIn } from '../../machines/review/memory.js';
import type { Finisher } from '../delivery/finisher.js';
import type { FollowUps } from '../delivery/follow-ups.js';
import type { TaskDeliveries } from '../delivery/task-deliveries.js';
import type { Uses } from '../runtime/runtime.js';

type Used = Uses<'config' | 'machines' | 'records' | 'world'> & {
  deliveries: TaskDeliveries;
  followUps: FollowUps;
  finisher: Finisher;
};

const unwanted = { kind: 'obstructed', message: 'it is being reverted', remedy: 'ashore run' } as const;

async function descriptionOf(
  { config, machines, records, world, deliveries, finisher }: Used,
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
    issue: records.get('entry', id)?.issue?.number,
  };
  return taskDescription(await world.masked(facts), pushed);
}

/** Only `finish` has notes, and gathering them takes a look at every delivery. */
const withNotes = <Input extends Pick<InputOf<'survey'>, 'whole'>>({ deliveries }: Used, input: Input) => ({
  ...input,
  notes: input.whole && deliveries.notesIn(input.whole.repo),
});

export const propose = (uses: Used, input: InputOf<'propose'>) =>
  uses.world.propose({ ...withNotes(uses, input), earlier: uses.deliveries.landedBefore(ownerOf(input.key)) });

export async function publish(uses: Used, input: InputOf<'publish'>): Promise<OutputOf<'publish'>> {
  const { config, world, deliveries } = uses;
  const push = () => world.publish({ ...withNotes(uses, input), describe: () => descriptionOf(uses, input) });
  if (input.whole) return push();
  if (!deliveries.isWanted(input.key)) return unwanted;
  if (config.plan.deliver !== 'stack') return push();
  return deliveries.inStackOrder(async () =>
    deliveries.stacks.parentsOf(ownerOf(input.key))[0]?.branch === input.on.parent
      ? push()
      : ({ kind: 'moved' } as const),
  );
}

export const attend = async ({ deliveries, followUps }: Used, input: InputOf<'attend'>) =>
  deliveries.isWanted(input.key) ? followUps.attend(input) : unwanted;

export async function reply({ world }: Used, input: InputOf<'reply'>): Promise<OutputOf<'reply'>> {
  const { callText, replyText } = await import('../report/comments.js');
  if ('call' in input)
    return world.post({ ...input, mark: ['call', input.call.key], body: callText(await world.masked(input.call)) });
  const { key, covers } = input.answer;
  return world.post({ ...input, mark: ['reply', key, ...covers], body: replyText(await world.masked(input.answer)) });
}

export async function mergePull(
  { world, records, deliveries }: Used,
  input: InputOf<'mergePull'>,
): Promise<OutputOf<'mergePull'>> {
  if (input.whole) return world.mergePull(input);
  if (!deliveries.isWanted(input.key)) return unwanted;
  // The task stays landed if its revert fails or is refused, and its pull request may have been opened since.
  const withdrawn = records.get('entry', ownerOf(input.key))?.withdrawn;
  if (!withdrawn) return world.mergePull(input);
  const remedy = 'Have its source ask for it again, or merge it yourself. Then: ashore run';
  return { kind: 'obstructed', message: `it is not merged, because ${withdrawn.why}`, remedy };
}
