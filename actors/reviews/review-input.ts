import { createWriteStream, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { InputOf } from '../../machines/effects.js';
import { ownerOf, stepsOf } from '../../machines/keys.js';
import type { Task } from '../../plan/plan.js';
import { waveOf } from '../../plan/waves.js';
import { diffLines } from '../checks/read-change.js';
import { resolveAll } from '../git/commits.js';
import type { Git } from '../git/git.js';
import { jobsOf } from '../jobs/logs.js';
import { tailOf } from '../jobs/report.js';
import type { RepoContext } from '../repo-context.js';

/** More of a diff than this would crowd a model's context. The rest is in the file. */
const mostInline = 200_000;

export interface Diff {
  text: string;
  isWhole: boolean;
  file: string;
}

/** Everything that a reviewer is shown. */
export interface ReviewInput {
  tasks: Task[];
  diff: Diff;
  /** The diff from the commit that the last cycle judged. */
  diffSince: Diff | undefined;
  checks: Array<{ command: string; exit: number | null; ms: number; log: string; tail: string }>;
}

async function writeDiff(git: Git, file: string, from: string, to: string, paths: string[] = []): Promise<Diff> {
  const args = ['-M', from, to, '--', ...paths.map((path) => `:(literal)${path}`)];
  const diff = { text: '', isWhole: true, file };
  await pipeline(async function* () {
    for await (const line of diffLines(git, args)) {
      diff.isWhole &&= diff.text.length + line.length < mostInline;
      if (diff.isWhole) diff.text += `${line}\n`;
      yield `${line}\n`;
    }
  }, createWriteStream(file));
  return diff;
}

function evidenceOf(ctx: RepoContext, check: string): ReviewInput['checks'] {
  const root = dirname(dirname(ctx.jobs.folderOf(check)));
  const prefix = `${stepsOf(check)}.`;
  return jobsOf(root, ownerOf(check))
    .filter(({ job }) => job.startsWith(prefix) && !/[.+~]/.test(job.slice(prefix.length)))
    .slice(0, 30)
    .map(({ command, log, end }) => ({
      command,
      exit: end?.exit ?? null,
      ms: end?.ms ?? 0,
      log,
      tail: tailOf(log, 800),
    }));
}

export async function reviewInputOf(
  ctx: RepoContext,
  { key, work, earlierCommit, checkedBy }: InputOf<'consult'>,
): Promise<ReviewInput> {
  const { git, plan } = ctx;
  const folder = ctx.jobs.folderOf(key);
  mkdirSync(folder, { recursive: true });
  const wave = waveOf(ownerOf(key));
  const tasks = wave === undefined ? [ctx.task(ownerOf(key))] : plan.tasks.filter((task) => task.wave === wave);

  let diffSince: Diff | undefined;
  const [earlier] = earlierCommit ? await resolveAll(git, [earlierCommit]) : [];
  if (earlier) {
    // A repair starts from a newer tip. What other tasks landed in between is not the repair.
    const names = (from: string, to: string) =>
      git.fields(['diff-tree', '-r', '-z', '--name-only', '--no-renames', from, to]);
    const paths =
      wave === undefined
        ? [...new Set([...(await names(`${earlier}^`, earlier)), ...(await names(work.base, work.commit))])]
        : [];
    const only = paths.length <= 1000 ? paths : [];
    diffSince = await writeDiff(git, join(folder, 'since.diff'), earlier, work.commit, only);
  }
  const diff = await writeDiff(git, join(folder, 'change.diff'), work.base, work.commit);
  return { tasks, diff, diffSince, checks: checkedBy ? evidenceOf(ctx, checkedBy) : [] };
}
