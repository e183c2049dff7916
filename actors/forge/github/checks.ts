import { z } from 'zod';
import type { PullRequest } from '../../../machines/delivery/context.js';
import { type CheckRun, type Expected, judgeChecks } from '../checks.js';
import type { ForgeTarget } from '../forge.js';
import { gh, repoOf, restOf } from './gh.js';

/** Earlier pull requests, or commits of the base, that show which checks are usual. */
const lookBack = 3;

type Usual = Omit<Expected, 'hasWorkflow'>;

/** What is usual takes up to nine requests to read and seldom changes, so it is kept for this many milliseconds. */
const keptFor = 60_000;
const usuals = new WeakMap<ForgeTarget['git'], { usual: Usual; until: number }>();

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

const withRollup = z.object({ statusCheckRollup: z.array(checkRun).nullable() });
const viewed = withRollup.extend({ headRefOid: z.string(), mergeStateStatus: z.string() });

/** The lines that `filter` picks from every page. Returns undefined if they could not be read. */
async function namesAt(target: ForgeTarget, url: string, path: string, filter: string): Promise<string[] | undefined> {
  const { host, repo } = restOf(url);
  return gh(target, ['api', host, '--paginate', `--jq=${filter}`, `${repo}/${path}?per_page=100`]).then(
    (names) => names.split('\n').filter(Boolean),
    // Rulesets are missing from older servers, and from private repositories on the free plan.
    (error: Error) => (/HTTP 404|Upgrade to GitHub/.test(error.message) ? [] : undefined),
  );
}

/** The base's newest commit may be our own merge of a moment ago, whose checks have not begun either. */
async function checksOnBase(target: ForgeTarget, url: string): Promise<Array<string[] | undefined>> {
  const commits = await target.git.text(['rev-list', '--first-parent', `-${lookBack}`, target.baseRef, '--']);
  return Promise.all(
    commits
      .split('\n')
      .flatMap((commit) => [
        namesAt(target, url, `commits/${commit}/check-runs`, '.check_runs[].name'),
        namesAt(target, url, `commits/${commit}/status`, '.statuses[].context'),
      ]),
  );
}

async function checksOfMerged(target: ForgeTarget): Promise<CheckRun[][]> {
  const which = [`--base=${target.base}`, '--state=merged', `--limit=${lookBack}`];
  const said = await gh(target, ['pr', 'list', `--repo=${repoOf(target)}`, ...which, '--json=statusCheckRollup']);
  const pulls = z.array(withRollup).parse(JSON.parse(said));
  return pulls.map(({ statusCheckRollup }) => statusCheckRollup ?? []);
}

/** The checks that the base's rules and its history predict for any pull request. */
async function readUsual(target: ForgeTarget, url: string): Promise<Usual> {
  const base = encodeURIComponent(target.base);
  const [merged, ...rules] = await Promise.all([
    checksOfMerged(target),
    namesAt(target, url, `branches/${base}`, '.protection.required_status_checks.contexts[]?'),
    namesAt(target, url, `rules/branches/${base}`, '.[].parameters.required_status_checks[]?.context'),
  ]);
  // Earlier pull requests are the better guide, since the base also has checks that only it gets, such as a deployment.
  const onPulls = merged.flat().map(({ name }) => name);
  const guides = onPulls.length > 0 ? [onPulls] : await checksOnBase(target, url);
  const [required = [], usual = []] = [rules, guides].map((lists) => lists.flatMap((names) => names ?? []));
  const isUnread = [...rules, ...guides].includes(undefined);
  const isUnsure = isUnread || merged.length + required.length + usual.length === 0;
  return { required, usual, isUnsure };
}

async function expectedOf(target: ForgeTarget, { url, head }: PullRequest): Promise<Expected> {
  let known = usuals.get(target.git);
  if (!known || known.until < Date.now()) {
    known = { usual: await readUsual(target, url), until: Date.now() + keptFor };
    if (!known.usual.isUnsure) usuals.set(target.git, known);
  }
  // If somebody has just pushed the head, it is not fetched yet. Such a head is not merged unchecked either.
  const grep = ['grep', '-lwE', 'pull_request(_target)?', head, '--', '.github/workflows'];
  return { ...known.usual, hasWorkflow: (await target.git.text(grep, { allow: [1, 128] })) !== '' };
}

export async function withChecks(target: ForgeTarget, pull: PullRequest, pushedAt: number): Promise<PullRequest> {
  // Not `gh pr list`, which gives only the first hundred checks.
  const args = ['pr', 'view', pull.url, `--repo=${repoOf(target)}`, `--json=${Object.keys(viewed.shape).join()}`];
  const { headRefOid, mergeStateStatus, statusCheckRollup } = viewed.parse(JSON.parse(await gh(target, args)));
  const seen = { ...pull, head: headRefOid, readiness: mergeStateStatus };
  if (mergeStateStatus === 'UNKNOWN') return { ...seen, checks: 'pending' };
  const expected = () => expectedOf(target, seen);
  return { ...seen, ...(await judgeChecks(statusCheckRollup ?? [], expected, { pushedAt, now: Date.now() })) };
}
