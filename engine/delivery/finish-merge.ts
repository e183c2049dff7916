import type { Remote } from '../../actors/delivery/remote.js';
import { withReadiness } from '../../actors/forge/github/checks.js';
import { findPull, mergePull } from '../../actors/forge/github/pulls.js';
import { checksHindrance } from '../../machines/delivery/hindrance.js';
import { messageOf } from '../../plan/refusal.js';
import type { PullNote } from '../read/delivery.js';
import type { RepoFinish } from './finishing.js';
import { pausesBetweenLooks } from './task-deliveries.js';

/**
 * Has GitHub merge a commit that was pushed, or says why not. GitHub itself waits only for what its rules require, and
 * with no rule in the way it would merge at once, whatever its checks say.
 */
export async function autoMerge({ engine }: RepoFinish, remote: Remote, note: PullNote, commit: string) {
  const { clock, gate, plan } = engine;
  const patience = clock.now() + plan.timeout * 1000;
  for (const pause of pausesBetweenLooks()) {
    const found = await findPull(remote, note.branch, note);
    if (found?.state !== 'open') break;
    const pull = await withReadiness(remote, found, note.pushed?.at ?? 0);
    const hindrance = checksHindrance(pull, commit);
    const isLeftToRules = hindrance?.isBrief && pull.readiness === 'BLOCKED' && pull.head === commit;
    if (!hindrance || isLeftToRules) {
      return mergePull(remote, pull.url, commit, { methods: ['merge', 'rebase', 'squash'], whenReady: true }).then(
        () => undefined,
        (error) => ({
          message: `${pull.url} is open, and GitHub refused to merge it: ${messageOf(error).split('\n')[0]}`,
          remedy: 'Once it is merged: ashore finish',
        }),
      );
    }
    if (!hindrance.isBrief || gate.isHurried || clock.now() >= patience)
      return { message: hindrance.message, remedy: `${hindrance.advice}ashore finish --pr --auto-merge` };
    await gate.pause(Math.min(clock.now() + pause, patience));
  }
  return undefined;
}
