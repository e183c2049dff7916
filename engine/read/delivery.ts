import { deliversEachTask, isDeliveryOf } from '../../machines/delivery/standing.js';
import { ownerOf } from '../../machines/keys.js';
import { short } from '../../machines/short.js';
import { is } from '../../machines/tags.js';
import { followUpName } from '../../machines/task/follow-up.js';
import type { Plan } from '../../plan/plan.js';
import type { View } from './model.js';
import type { Seen } from './records.js';
import type { Delivery, TaskStatus, Waiting } from './types.js';

function deliveryOf(seen: Seen<'delivery'>): Delivery {
  const { context } = seen;
  const { url, arrival } = context;
  // A process that was killed just after its push has no record of that.
  const pushed = context.published ?? (url === null ? null : context.checked);
  const merge = arrival?.merge ?? null;
  return {
    state: is(seen, 'delivered')
      ? 'merged'
      : is(seen, 'open')
        ? 'open'
        : is(seen, 'obstructed')
          ? 'waiting'
          : 'preparing',
    url,
    failing: context.survey?.feedback?.failing?.length ? context.survey.feedback.failing : undefined,
    checked: pushed && { commit: pushed.commit, tree: pushed.tree },
    merge: merge && { ...merge, isChecked: merge.tree === pushed?.tree },
  };
}

/** Adds to each landed task how its delivery is going. */
export function explainDeliveries(plan: Plan, view: View, tasks: TaskStatus[], isLive: boolean): void {
  if (!deliversEachTask(plan)) return;
  for (const task of tasks.filter(({ commit }) => commit !== null)) {
    const [landed, seen] = [view.tasks.get(task.id), view.deliveries.get(task.id)];
    const isCurrent = landed && seen && isDeliveryOf(landed.context, seen.context);
    if (!isCurrent && (task.delivered || landed?.context.sync)) continue;
    task.delivered ||= isCurrent === true && seen.context.arrival !== null;
    task.delivery = isCurrent ? deliveryOf(seen) : { state: 'preparing', url: null, checked: null, merge: null };
    const obstacle = isCurrent && is(seen, 'obstructed') && seen.context.obstacle;
    if (obstacle)
      task.waiting = {
        kind: 'delivery',
        message: obstacle.message,
        remedy: obstacle.remedy,
        isUnderWay: obstacle.isBrief || (isLive && obstacle.outage !== undefined && obstacle.outage !== 'login'),
      };
  }
}

const week = 7 * 24 * 3600_000;

/** The pull request of `finish --pr` has no task to show its wait. An answer that a merge overtook is kept under a ref. */
export const warningsOfPulls = ({ deliveries, tasks }: View) =>
  [...deliveries].flatMap(([owner, seen]) => {
    const { ofRun, url, obstacle, round, answer, arrival } = seen.context;
    if (ofRun && is(seen, 'obstructed'))
      return `${url ?? 'The pull request'} waits: ${obstacle?.message}. ${obstacle?.remedy}`;
    const followUp = tasks.get(followUpName(owner));
    const hasWork = followUp?.context.work && followUp.context.work.tree !== followUp.context.round?.on.tree;
    const isRecent = Date.now() - seen.at < week;
    return arrival && isRecent && (answer?.work || (round && hasWork))
      ? `${url} was merged before its last answer was pushed. See that: ashore diff ${followUpName(owner)}`
      : [];
  });

export const isUndelivered = ({ delivery }: TaskStatus) => delivery !== undefined && delivery.state !== 'merged';

/** The wait of a task that needs this one, which is on its way to the base or back. */
export function waitFor({ id, delivery, waiting }: TaskStatus): Waiting {
  if (!delivery)
    return {
      kind: 'delivery',
      message: `needs ${id}, which the base has and the branch has yet to take`,
      remedy: 'ashore sync',
    };
  const url = delivery?.url;
  if (waiting) return { ...waiting, message: `needs ${id} in the base. That waits: ${waiting.message}` };
  if (delivery?.state === 'open')
    return {
      kind: 'delivery',
      message: `needs ${id} in the base, and ${url} is not merged yet`,
      remedy: `Merge ${url}    Then: ashore run`,
    };
  return {
    kind: 'delivery',
    message: `needs ${id} in the base, and that is under way${url ? `: ${url}` : ''}`,
    remedy: 'ashore run',
    isUnderWay: true,
  };
}

function newsOf(seen: Seen<'delivery'>): string | undefined {
  const { url, checked, merge } = deliveryOf(seen);
  if (is(seen, 'obstructed')) return `its delivery waits: ${seen.context.obstacle?.message}`;
  const followUp = followUpName(ownerOf(seen.name));
  if (is(seen, 'answering'))
    return `its pull request has findings, which ${followUp} answers. See: ashore why ${followUp}`;
  if (seen.cause.type === 'xstate.done.actor.reply') return `${url} has a reply`;
  if (is(seen, 'withdrawn')) return 'its pull request is withdrawn';
  if (seen.cause.type === 'xstate.done.actor.publish' && checked)
    return `${url} has commit ${short(checked.commit)}, whose tree ${short(checked.tree)} was checked`;
  if (!is(seen, 'delivered')) return undefined;
  if (!merge) return 'the base has its change';
  const which = merge.isChecked ? 'the tree that was checked' : 'which is not the tree that was checked for it';
  return `${url} was merged as ${short(merge.commit)}, ${which}`;
}

/** What this step of a delivery adds to its task's story. Each turn may meet the same obstacle. */
export function deliveryNews(seen: Seen<'delivery'>, story: Array<{ type: string; message?: string }>) {
  const message = newsOf(seen);
  const isNews = message !== undefined && message !== story.findLast(({ type }) => type === 'delivery')?.message;
  return isNews ? [{ type: 'delivery', message } as const] : [];
}
