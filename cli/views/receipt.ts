import type { Receipt } from '../../engine/commands/schema.js';
import { is, taskAt } from '../../machines/tags.js';
import { listed } from '../../plan/warnings.js';

function revertView({ tasks, live }: Pick<Receipt, 'tasks' | 'live'>): string {
  const stopped = tasks.filter(({ path }) => is(taskAt(path), 'blocked'));
  const reverts = tasks.filter((task) => !stopped.includes(task));
  const [ids, cancelled] = [reverts, stopped].map((each) => listed(each.map(({ id }) => id)));
  const before = cancelled ? `Cancelled ${cancelled}, and kept any work. ` : '';
  if (reverts.length > 1) {
    const next = live ? 'See how they fare: ashore status' : 'Check them and land them: ashore run';
    return `${before}The reverts of ${ids} are queued in that order. If one fails, the rest are called off. ${next}`;
  }
  return live
    ? `${before}The revert of ${ids} is in the merge queue, and lands if it passes the checks. See how it fares: ashore why ${ids}`
    : `${before}The revert of ${ids} is queued, and not yet checked. Check it and land it: ashore run`;
}

/** `goOn` says how to have the work taken up, if no engine is running. */
export function receiptView({ command, tasks, released, live }: Receipt, goOn = 'Go on: ashore run'): string {
  const ids = listed(tasks.map(({ id }) => id));
  const [first] = tasks;
  const now = first && taskAt(first.path);
  const onward = live ? 'The running engine goes on with it.' : goOn;
  switch (command) {
    case 'stop':
      if (!live && !first) return 'Nothing was running.';
      return `Stopped.${first ? ` The work of ${ids} is kept, and no attempt was spent.` : ''} ${goOn}`;
    case 'cancel':
      if (is(now, 'landed')) return `The revert of ${ids} is cancelled, so it stays landed.`;
      return `${ids} is cancelled, and any work is kept. Start it again: ashore retry ${ids}`;
    case 'skip':
      return `${ids} ${tasks.length > 1 ? 'are' : 'is'} skipped${released.length > 0 ? `, which releases ${listed(released)}` : ''}. ${onward}`;
    case 'waive':
      if (is(now, 'landed')) return `Waived. Any further steps of ${ids} go on without that one. ${onward}`;
      return is(now, 'blocked')
        ? `Waived, but ${ids} has more findings. See them: ashore why ${ids}`
        : `Waived. ${ids} goes on from its commit. ${onward}`;
    case 'steer':
      return `${ids} will read that in its next prompt. If its agent was running, it was stopped for that. ${onward}`;
    case 'set':
      return `Set${first ? ` for ${ids}` : ''}. ${onward}`;
    case 'do':
    case 'sync':
    case 'finish':
      return onward;
    case 'adopt':
      return `The run works from the plan file as it is now. ${onward}`;
    case 'approve':
      return `${ids} is approved. ${onward}`;
    case 'reject':
      return is(now, 'blocked')
        ? `${ids} is rejected, and blocked. See what to type: ashore why ${ids}`
        : `${ids} goes back for a repair with your note. ${onward}`;
    case 'signal':
      return `The step of ${ids} has its signal. ${onward}`;
    case 'answer':
      return `${ids} has its answer. ${onward}`;
    case 'claim':
      return `${ids} is claimed. ${onward}`;
    case 'submit':
      if (is(now, 'blocked')) return `${ids} is submitted, and blocked. See what to type: ashore why ${ids}`;
      return live
        ? `${ids} is committed, and the running engine puts it through the gates. See how it fares: ashore why ${ids}`
        : `${ids} is committed, and not yet checked. Check it and land it: ashore run`;
    case 'revert':
      return revertView({ tasks, live });
    case 'retry':
      if (tasks.length === 1 && is(now, 'landed')) return `The step of ${ids} will be run again. ${onward}`;
      return first ? `${ids} will be tried again. ${onward}` : 'No task is blocked.';
  }
}
