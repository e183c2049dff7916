import picomatch from 'picomatch';
import { z } from 'zod';
import type { PullRequest } from '../../../machines/delivery/context.js';
import { type CheckRun, type Expected, hasWorkflowIn, judgeChecks, lookBack } from '../checks.js';
import { Expiring } from '../expiring.js';
import { unless } from './failures.js';
import { hasConflict } from './merging.js';
import { type GiteaPull, lastHeadOf, latelyClosed, readPull } from './pulls.js';
import type { Site } from './site.js';
import { checksOn } from './statuses.js';

/** After this many milliseconds, Gitea is taken to see a conflict that git does not. */
const longestLook = 120_000;
const workflowFolders = ['.forgejo/workflows', '.gitea/workflows', '.github/workflows'];

const protection = z.object({
  enable_status_check: z.boolean(),
  status_check_contexts: z.array(z.string()).nullable(),
});

async function requiredOn({ api, repo }: Site, base: string): Promise<string[]> {
  const rules = await api.get(`${repo}/branches/${encodeURIComponent(base)}`, protection).catch(unless(404));
  return rules?.enable_status_check ? (rules.status_check_contexts ?? []).filter(Boolean) : [];
}

/** In Gitea's globs a slash and parentheses are ordinary characters, and a check's name often has both. */
function matches(pattern: string, name: string): boolean {
  const plain = (text: string) =>
    text.replace(/[/()|+@^$."]/g, (mark) => String.fromCharCode(0xe000 + mark.charCodeAt(0)));
  return pattern === name || picomatch.isMatch(plain(name), plain(pattern), { nonegate: true });
}

async function readUsual(site: Site): Promise<Pick<Expected, 'usual' | 'isUnsure'>> {
  const { git, base, baseRef } = site.target;
  const namesOn = async (commits: string[]) =>
    (await Promise.all(commits.map((commit) => checksOn(site, commit).catch(unless(400, 404)))))
      .flatMap((runs) => runs ?? [])
      .map(({ name }) => name);
  const merged = (await latelyClosed(site)).filter((pull) => pull.merged && pull.base.ref === base).slice(0, lookBack);
  // Earlier pull requests are the better guide, since the base also has checks that only it gets, such as a deployment.
  const onPulls = await namesOn(await Promise.all(merged.map((pull) => lastHeadOf(site, pull))));
  if (onPulls.length > 0) return { usual: onPulls, isUnsure: false };
  const onBase = await namesOn(
    (await git.text(['rev-list', '--first-parent', `-${lookBack}`, baseRef, '--'])).split('\n'),
  );
  // Actions puts the event in a check's name, so a pull request gets the base's checks under other names.
  const usual = onBase.filter((name) => !/ \((push|schedule|release|workflow_\w+)\)$/.test(name));
  return { usual, isUnsure: merged.length + usual.length === 0 };
}

/** Makes the forge's `withChecks`, which remembers what seldom changes. */
export function checkReader(site: Site) {
  const usuals = new Expiring<Awaited<ReturnType<typeof readUsual>>>();
  const firstLooks = new Expiring<number>(Number.POSITIVE_INFINITY);

  async function expectedOf({ base, head }: GiteaPull, runs: CheckRun[]): Promise<Expected> {
    const patterns = await requiredOn(site, base.ref);
    const known = await usuals.get('', () => readUsual(site));
    if (known.isUnsure) usuals.forget('');

    return {
      required: patterns.filter((pattern) => !runs.some(({ name }) => matches(pattern, name))),
      usual: known.usual,
      hasWorkflow: await hasWorkflowIn(site.target.git, head.sha, workflowFolders),
      isUnsure: known.isUnsure && patterns.length === 0,
    };
  }

  async function readinessOf(pull: GiteaPull) {
    if (pull.mergeable) return 'mergeable';
    if (pull.draft) return 'draft';
    if (await hasConflict(site, pull)) return 'conflict';
    const since = await firstLooks.get(`${pull.base.sha} ${pull.head.sha}`, async () => Date.now());
    return Date.now() - since < longestLook ? 'checking' : 'conflict';
  }

  return async (pull: PullRequest, pushedAt: number): Promise<PullRequest> => {
    const now = await readPull(site, pull.number);
    const seen = { ...pull, head: now.head.sha, base: now.base.ref, readiness: await readinessOf(now) };
    if (seen.readiness === 'checking') return { ...seen, checks: 'pending' };
    const runs = await checksOn(site, seen.head);
    return { ...seen, ...(await judgeChecks(runs, () => expectedOf(now, runs), { pushedAt, now: Date.now() })) };
  };
}
