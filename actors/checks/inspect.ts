import type { InputOf } from '../../machines/effects.js';
import { type Finding, findingOf, type Source } from '../../machines/finding.js';
import { ownerOf } from '../../machines/keys.js';
import type { Work } from '../../machines/values.js';
import { resolveAll } from '../git/commits.js';
import { taskCommits } from '../git/reader.js';
import type { RepoContext } from '../repo-context.js';
import { secretsOf } from '../secrets/known.js';
import { maskAll } from '../secrets/mask.js';
import type { Objection } from './change.js';
import { findStrayFiles } from './debris.js';
import { readChange } from './read-change.js';
import { findExcessDependencies, findWrongFiles, findWrongLines } from './rules.js';
import { findOutOfScope } from './scope.js';
import { findWeakenedTests } from './weakened-tests/guard.js';

/** Findings go into snapshots and prompts, so they are capped. The rest appear once these are fixed. */
export const mostFindings = 25;

/** Runs the gates that only read a commit. Their rules come from the plan, never from the commit. */
export async function inspect(
  ctx: RepoContext,
  { key, work, nested, waived, hasPlea }: InputOf<'inspect'>,
): Promise<Finding[]> {
  const { git } = ctx;
  const task = ctx.task(ownerOf(key));
  const [change, lines] = await Promise.all([readChange(git, work), findWrongLines(ctx, task, work)]);
  const objections: Array<[Source, Objection[]]> = [
    ['secret', lines.secrets],
    ['markers', lines.markers],
    ['stray', await findStrayFiles(git, task, work, change.files)],
    [
      'nested',
      nested.map((file) => ({
        title: `${file} is a repository of its own, so the work in it cannot land`,
        evidence: `Undo the changes in a submodule. To land the files of a new repository, delete ${file}/.git.`,
        file,
      })),
    ],
    ['scope', findOutOfScope(ctx, task, change.files)],
    ['tests', task.allowTestChanges || hasPlea ? [] : await findWeakenedTests(change)],
    [
      'rule',
      [...(await findWrongFiles(git, task, work)), ...lines.forbidden, ...(await findExcessDependencies(task, change))],
    ],
  ];
  const findings = objections
    .flatMap(([source, found]) => found.map((objection) => findingOf(source, work.commit, objection)))
    .filter(({ id }) => !waived.includes(id))
    .slice(0, mostFindings);
  const masked = findings.length > 0 ? maskAll(findings, await secretsOf(ctx)) : [];
  return Promise.all(masked.map((each) => (each.source === 'markers' ? withOtherSide(ctx, work, each) : each)));
}

/**
 * ashore's conflict markers name a commit from before the merge. Tasks that changed the file since are the other side.
 */
async function withOtherSide({ git, plan }: RepoContext, work: Work, finding: Finding): Promise<Finding> {
  const [since] = await resolveAll(git, finding.evidence.match(/\b[0-9a-f]{40,}/)?.map((id) => `${id}^{commit}`) ?? []);
  if (!since || !finding.file) return finding;
  const commits = await taskCommits(git, plan.name, `${since}..${work.base}`, [finding.file]);
  return { ...finding, against: commits.slice(0, 10).map(({ task }) => task) };
}
