import type { Receipt } from '../../engine/commands/schema.js';
import { is, taskAt } from '../../machines/tags.js';
import { listed } from '../../plan/warnings.js';

/** What has happened, what to type at a terminal if that is not the usual, and whether an engine has work from it. */
interface Words {
  said: string;
  next?: string;
  isAtRest?: boolean;
}

function wordsOfRevert({ tasks, live }: Receipt): Words {
  const stopped = tasks.filter(({ path }) => is(taskAt(path), 'blocked'));
  const reverts = tasks.filter((task) => !stopped.includes(task));
  const [ids, cancelled] = [reverts, stopped].map((each) => listed(each.map(({ id }) => id)));
  const before = cancelled ? `Cancelled ${cancelled}, and kept any work. ` : '';
  if (reverts.length > 1)
    return {
      said: `${before}The reverts of ${ids} are queued in that order. If one fails, the rest are called off.`,
      next: live ? 'See how they fare: ashore status' : 'Check them and land them: ashore run',
    };
  return live
    ? {
        said: `${before}The revert of ${ids} is in the merge queue, and lands if it passes the checks.`,
        next: `See how it fares: ashore why ${ids}`,
      }
    : {
        said: `${before}The revert of ${ids} is queued, and not yet checked.`,
        next: 'Check it and land it: ashore run',
      };
}

function wordsOf(receipt: Receipt): Words {
  const { command, tasks, released, live } = receipt;
  const ids = listed(tasks.map(({ id }) => id));
  const [first] = tasks;
  const now = first && taskAt(first.path);
  const atRest = (said: string, next = ''): Words => ({ said, next, isAtRest: true });
  switch (command) {
    case 'stop':
      if (!live && !first) return atRest('Nothing was running.');
      return atRest(
        `Stopped.${first ? ` The work of ${ids} is kept, and no attempt was spent.` : ''}`,
        'Go on: ashore run',
      );
    case 'cancel':
      if (is(now, 'landed')) return atRest(`The revert of ${ids} is cancelled, so it stays landed.`);
      return atRest(`${ids} is cancelled, and any work is kept.`, `Start it again: ashore retry ${ids}`);
    case 'skip':
      return {
        said: `${ids} ${tasks.length > 1 ? 'are' : 'is'} skipped${released.length > 0 ? `, which releases ${listed(released)}` : ''}.`,
      };
    case 'waive':
      if (is(now, 'landed')) return { said: `Waived. Any further steps of ${ids} go on without that one.` };
      if (is(now, 'blocked')) return atRest(`Waived, but ${ids} has more findings.`, `See them: ashore why ${ids}`);
      return { said: `Waived. ${ids} goes on from its commit.` };
    case 'steer':
      return { said: `${ids} will read that in its next prompt. If its agent was running, it was stopped for that.` };
    case 'set':
      return { said: `Set${first ? ` for ${ids}` : ''}.` };
    case 'do':
    case 'sync':
    case 'finish':
      return { said: '' };
    case 'adopt':
      return { said: 'The run works from the plan file as it is now.' };
    case 'approve':
      return { said: `${ids} is approved.` };
    case 'reject':
      if (is(now, 'blocked')) return atRest(`${ids} is rejected, and blocked.`, `See what to type: ashore why ${ids}`);
      return { said: `${ids} goes back for a repair with your note.` };
    case 'signal':
      return { said: `The step of ${ids} has its signal.` };
    case 'answer':
      return { said: `${ids} has its answer.` };
    case 'claim':
      return { said: `${ids} is claimed.` };
    case 'submit':
      if (is(now, 'blocked')) return atRest(`${ids} is submitted, and blocked.`, `See what to type: ashore why ${ids}`);
      return live
        ? {
            said: `${ids} is committed, and the running engine puts it through the gates.`,
            next: `See how it fares: ashore why ${ids}`,
          }
        : { said: `${ids} is committed, and not yet checked.`, next: 'Check it and land it: ashore run' };
    case 'revert':
      return wordsOfRevert(receipt);
    case 'retry':
      if (tasks.length === 1 && is(now, 'landed')) return { said: `The step of ${ids} will be run again.` };
      return first ? { said: `${ids} will be tried again.` } : atRest('No task is blocked.');
  }
}

const byLiveEngine = 'The running engine goes on with it.';

export function receiptView(receipt: Receipt): string {
  const { said, next = receipt.live ? byLiveEngine : 'Go on: ashore run' } = wordsOf(receipt);
  return `${said} ${next}`.trim();
}

/** The page has buttons for what a terminal's receipt says to type. `goOn` is for work that no engine has yet. */
export function receiptOnPage(receipt: Receipt, goOn = 'The work goes on when an engine starts.'): string {
  const { said, isAtRest } = wordsOf(receipt);
  return isAtRest ? said : `${said} ${receipt.live ? byLiveEngine : goOn}`;
}
