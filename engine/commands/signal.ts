import { short } from '../../machines/short.js';
import { commitOfStep } from '../../machines/steps/standing.js';
import { nearestRemedy } from '../../plan/nearest.js';
import type { Parts } from '../engine.js';
import { refuse, wrongState } from './refusals.js';
import type { Of } from './schema.js';

type Used = Parts<'config' | 'machines' | 'lateSteps'>;

function refusalOfIdleStep({ config, machines }: Used, { task, step }: Of<'signal'>) {
  const ids = config.task(task)?.steps?.flatMap(({ id, wait }) => (wait ? id : [])) ?? [];
  if (ids.includes(step)) return wrongState(machines, task, `its step "${step}" is not waiting for a signal`);
  const known = ids.length > 0 ? `These wait: ${ids.join(', ')}` : 'In the plan, give the step "wait: true".';
  return refuse(`${task} has no step "${step}" that waits for a signal.`, nearestRemedy(step, ids, known));
}

/** Passes or fails a step that waits. A signal that may be meant for another commit is refused. */
export function signal(uses: Used, command: Of<'signal'>): string[] {
  const { machines, lateSteps } = uses;
  const { task, commit, ...event } = command;
  const own = machines.task.contextOf(task);
  const steps = lateSteps.ofTask(task)?.context;
  const current = steps?.hasBegun && steps.due[0]?.id === event.step ? commitOfStep(steps) : null;
  if (!own || !steps || current === null) throw refusalOfIdleStep(uses, command);

  const again = `ashore signal ${task} ${event.step} ${event.verdict} --commit ${short(current)}`;
  if (commit !== undefined && !current.startsWith(commit.toLowerCase()))
    throw refuse(
      `The step "${event.step}" of ${task} is on commit ${short(current)}, so a signal for ${commit} is refused.`,
      `If your verdict is on that commit: ${again}`,
    );
  const earlier = [...(own.steps ?? []), ...steps.results].filter(({ id }) => id === event.step);
  // A task that has started over, or has landed before, has forgotten the commits that its steps ran on.
  const isRepeat =
    own.renewedAt !== undefined || own.reverted || earlier.some((each) => each.isRepeat || each.commit !== current);
  if (commit === undefined && isRepeat)
    throw refuse(
      `The step "${event.step}" of ${task} has run on more than one commit, so a signal must name its commit.`,
      `If your verdict is on the latest: ${again}`,
    );
  if (machines.steps.sendQuietly(steps.name, event)) return [task];
  throw steps.signal
    ? refuse(`The step "${event.step}" of ${task} has its signal already.`, `See it: ashore why ${task}`)
    : refusalOfIdleStep(uses, command);
}
