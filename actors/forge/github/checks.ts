import { z } from 'zod';
import type { PullRequest } from '../../../machines/delivery/context.js';
import { type Remote, upstreamRef } from '../../delivery/remote.js';
import type { RepoContext } from '../../repo-context.js';
import { type CheckRun, type Expected, judgeChecks } from '../checks.js';
import { gh, repoOf, restOf } from './gh.js';

/** Earlier pull requests, or commits of the base, that show which checks are usual. */
const lookBack = 3;

type Custom = Omit<Expected, 'hasWorkflow'>;

/** It takes up to nine requests and seldom changes, so it is kept for this many milliseconds. */
const keptFor = 60_000;
const customs = new WeakMap<RepoContext, { custom: Custom; until: number }>();

const results: Record<string, CheckRun['result']> = {
  '': 'pending',
  PENDING: 'pending',
  EXPECTED: 'pending',
  SUCCESS: 'passed',
  NEUTRAL: 'passed',
  SKIPPED: 'passed',
  CANCELLED: 'cancelled',
  STALE: 'cancelled',
};

const text = z.string().default('');
/** gh prints a missing time as one in the year 1. */
const time = text.transform((given) => Math.max(0, Date.parse(given) || 0));

/** A check run has a name, and a conclusion that is empty until it ends. A commit status has a context and a state. */
const checkRun = z
  .object({ name: text, context: text, workflowName: text, conclusion: text, state: text })
  .extend({ startedAt: time, completedAt: time })
  .transform(
    (run): CheckRun => ({
      name: run.name || run.context,
      workflow: run.workflowName,
      result: results[run.conclusion || run.state] ?? 'failed',
      startedAt: run.startedAt,
      endedAt: run.completedAt || run.startedAt,
    }),
  );

const withChecks = z.object({ statusCheckRollup: z.array(checkRun).nullable() });
const viewed = withChecks.extend({ headRefOid: z.string(), mergeStateStatus: z.string() });

/** The lines that `filter` picks from every page. It gives nothing if they could not be read. */
async function namesAt(remote: Remote, url: string, path: string, filter: string): Promise<string[] | undefined> {
  const { host, repo } = restOf(url);
  return gh(remote, ['api', host, '--paginate', `--jq=${filter}`, `${repo}/${path}?per_page=100`]).then(
    (names) => names.split('\n').filter(Boolean),
    // Rulesets are missing from older servers, and from private repositories on the free plan.
    (error: Error) => (/HTTP 404|Upgrade to GitHub/.test(error.message) ? [] : undefined),
  );
}

/** The base's newest commit may be our own merge of a moment ago, whose checks have not begun either. */
async function checksOnBase(remote: Remote, url: string): Promise<Array<string[] | undefined>> {
  const { ctx } = remote;
  const commits = await ctx.git.text(['rev-list', '--first-parent', `-${lookBack}`, upstreamRef(ctx), '--']);
  return Promise.all(
    commits
      .split('\n')
      .flatMap((commit) => [
        namesAt(remote, url, `commits/${commit}/check-runs`, '.check_runs[].name'),
        namesAt(remote, url, `commits/${commit}/status`, '.statuses[].context'),
      ]),
  );
}

async function checksOfMerged(remote: Remote): Promise<CheckRun[][]> {
  const which = [`--base=${remote.base}`, '--state=merged', `--limit=${lookBack}`];
  const said = await gh(remote, ['pr', 'list', `--repo=${repoOf(remote)}`, ...which, '--json=statusCheckRollup']);
  const pulls = z.array(withChecks).parse(JSON.parse(said));
  return pulls.map(({ statusCheckRollup }) => statusCheckRollup ?? []);
}

/** What the rules and the past lead one to expect of any pull request into the base. */
async function readCustom(remote: Remote, url: string): Promise<Custom> {
  const base = encodeURIComponent(remote.base);
  const [merged, ...rules] = await Promise.all([
    checksOfMerged(remote),
    namesAt(remote, url, `branches/${base}`, '.protection.required_status_checks.contexts[]?'),
    namesAt(remote, url, `rules/branches/${base}`, '.[].parameters.required_status_checks[]?.context'),
  ]);
  // Earlier pull requests are the better guide, since the base also has checks that only it gets, such as a deployment.
  const onPulls = merged.flat().map(({ name }) => name);
  const guides = onPulls.length > 0 ? [onPulls] : await checksOnBase(remote, url);
  const [required = [], usual = []] = [rules, guides].map((lists) => lists.flatMap((names) => names ?? []));
  const isUnread = [...rules, ...guides].includes(undefined);
  const isUnsure = isUnread || merged.length + required.length + usual.length === 0;
  return { required, usual, isUnsure };
}

async function expectedOf(remote: Remote, { url, head }: PullRequest): Promise<Expected> {
  const { ctx } = remote;
  let known = customs.get(ctx);
  if (!known || known.until < Date.now()) {
    known = { custom: await readCustom(remote, url), until: Date.now() + keptFor };
    if (!known.custom.isUnsure) customs.set(ctx, known);
  }
  // A head that somebody has just pushed is not here yet, and is not merged as it is either.
  const grep = ['grep', '-lwE', 'pull_request(_target)?', head, '--', '.github/workflows'];
  return { ...known.custom, hasWorkflow: (await ctx.git.text(grep, { allow: [1, 128] })) !== '' };
}

/** An open pull request with its `checks` and `readiness`. That takes a token that may read them, and a fetched base. */
export async function withReadiness(remote: Remote, pull: PullRequest, pushedAt: number): Promise<PullRequest> {
  // Not `gh pr list`, which gives only the first hundred checks.
  const args = ['pr', 'view', pull.url, `--repo=${repoOf(remote)}`, `--json=${Object.keys(viewed.shape).join()}`];
  const { headRefOid, mergeStateStatus, statusCheckRollup } = viewed.parse(JSON.parse(await gh(remote, args)));
  const seen = { ...pull, head: headRefOid, readiness: mergeStateStatus };
  if (mergeStateStatus === 'UNKNOWN') return { ...seen, checks: 'pending' };
  const expected = () => expectedOf(remote, seen);
  return { ...seen, ...(await judgeChecks(statusCheckRollup ?? [], expected, { pushedAt, now: Date.now() })) };
}
