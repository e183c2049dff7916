import { z } from 'zod';
import type { PullRequest } from '../../../machines/delivery/context.js';
import { type CheckRun, type Expected, hasWorkflowIn, judgeChecks, lookBack } from '../checks.js';
import { Expiring } from '../expiring.js';
import type { Forge } from '../forge.js';
import { type Api, parseAnswer } from './api.js';
import { hasStatus, Rejection } from './failure.js';
import { logOf } from './logs.js';
import { checksOn, printedRun } from './runs.js';

type Usual = Omit<Expected, 'hasWorkflow'>;

/** What is usual takes up to nine requests to read and seldom changes, so it is kept for this many milliseconds. */
const keptFor = 60_000;

const withRollup = z.object({ statusCheckRollup: z.array(printedRun).nullable() });
const viewed = withRollup.extend({ headRefOid: z.string(), mergeStateStatus: z.string() });

/** The names that `filter` picks from every page. Returns undefined if GitHub will not give them. */
const namesAt = (api: Api, path: string, filter: string): Promise<string[] | undefined> =>
  api.list(path, z.string(), filter).catch((error: unknown) => {
    if (!(error instanceof Rejection)) throw error;
    // Rulesets are missing from older servers, and from private repositories on the free plan.
    return hasStatus(error, 404) || error.message.includes('Upgrade to GitHub') ? [] : undefined;
  });

/** The base's newest commit may be our own merge of a moment ago, whose checks have not begun either. */
async function checksOnBase(api: Api): Promise<Array<string[] | undefined>> {
  const { git, baseRef } = api.target;
  const commits = await git.text(['rev-list', '--first-parent', `-${lookBack}`, baseRef, '--']);
  return Promise.all(
    commits
      .split('\n')
      .flatMap((commit) => [
        namesAt(api, `commits/${commit}/check-runs`, '.check_runs[].name'),
        namesAt(api, `commits/${commit}/status`, '.statuses[].context'),
      ]),
  );
}

async function checksOfMerged(api: Api): Promise<CheckRun[][]> {
  const which = [`--base=${api.target.base}`, '--state=merged', `--limit=${lookBack}`];
  const pulls = parseAnswer(z.array(withRollup), await api.pr('list', [...which, '--json=statusCheckRollup']));
  return pulls.map(({ statusCheckRollup }) => statusCheckRollup ?? []);
}

/** The checks that a branch's rules and the base's history predict for any pull request into that branch. */
async function readUsual(api: Api, into: string): Promise<Usual> {
  const branch = encodeURIComponent(into);
  const [merged, ...rules] = await Promise.all([
    checksOfMerged(api),
    namesAt(api, `branches/${branch}`, '.protection.required_status_checks.contexts[]?'),
    namesAt(api, `rules/branches/${branch}`, '.[].parameters.required_status_checks[]?.context'),
  ]);
  // Earlier pull requests are the better guide, since the base also has checks that only it gets, such as a deployment.
  const onPulls = merged.flat().map(({ name }) => name);
  const guides = onPulls.length > 0 ? [onPulls] : await checksOnBase(api);
  const [required = [], usual = []] = [rules, guides].map((lists) => lists.flatMap((names) => names ?? []));
  const isUnread = [...rules, ...guides].includes(undefined);
  const isUnsure = isUnread || merged.length + required.length + usual.length === 0;
  return { required, usual, isUnsure };
}

export function checksIn(api: Api): Pick<Forge, 'withChecks' | 'checksOn' | 'logOf'> {
  const usuals = new Expiring<Usual>(keptFor);

  async function expectedOf({ head, base = api.target.base }: PullRequest): Promise<Expected> {
    const usual = await usuals.get(base, () => readUsual(api, base));
    if (usual.isUnsure) usuals.forget(base);

    return { ...usual, hasWorkflow: await hasWorkflowIn(api.target.git, head, ['.github/workflows']) };
  }

  return {
    async withChecks(pull, pushedAt) {
      // Not `gh pr list`, which gives only the first hundred checks.
      const printed = await api.pr('view', [pull.url, `--json=${Object.keys(viewed.shape).join()}`]);
      const { headRefOid, mergeStateStatus, statusCheckRollup } = parseAnswer(viewed, printed);
      const seen = { ...pull, head: headRefOid, readiness: mergeStateStatus };
      if (mergeStateStatus === 'UNKNOWN') return { ...seen, checks: 'pending' };
      const expected = () => expectedOf(seen);
      return { ...seen, ...(await judgeChecks(statusCheckRollup ?? [], expected, { pushedAt, now: Date.now() })) };
    },
    checksOn: (commit) => checksOn(api, commit),
    logOf: (run) => logOf(api, run),
  };
}
