import { createWriteStream, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { InputOf } from '../../machines/effects.js';
import { ownerOf, stepsOf } from '../../machines/keys.js';
import type { Task } from '../../plan/plan.js';
import { waveOf } from '../../plan/waves.js';
import { isHiddenLog } from '../checks/hidden.js';
import { diffLines } from '../checks/read-change.js';
import { measuredAsRepair } from '../delivery/repair.js';
import { resolveAll } from '../git/commits.js';
import { jobsOf } from '../jobs/logs.js';
import { tailOf } from '../jobs/report.js';
import type { RepoContext } from '../repo-context.js';
import { secretsOf } from '../secrets/known.js';
import { mask } from '../secrets/mask.js';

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

export async function writeDiff(ctx: RepoContext, file: string, args: string[]): Promise<Diff> {
  const secrets = await secretsOf(ctx);
  const diff = { text: '', isWhole: true, file };
  await pipeline(async function* () {
    for await (const raw of diffLines(ctx.git, ['-M', ...args])) {
      const line = secrets.some(({ value }) => raw.includes(value)) ? mask(raw, secrets) : raw;
      diff.isWhole &&= diff.text.length + line.length < mostInline;
      if (diff.isWhole) diff.text += `${line}\n`;
      yield `${line}\n`;
    }
  }, createWriteStream(file));
  return diff;
}

function evidenceOf(ctx: RepoContext, check: string): ReviewInput['checks'] {
  const prefix = `${stepsOf(check)}.`;
  return (
    jobsOf(join(ctx.runFolder, 'jobs'), ownerOf(check))
      .filter(({ job }) => job.startsWith(prefix) && !/[.+~]/.test(job.slice(prefix.length)))
      // A reviewer's words go to the agent.
      .filter(({ log }) => !isHiddenLog(log))
      .slice(0, 30)
      .map(({ command, log, end }) => ({
        command,
        exit: end?.exit ?? null,
        ms: end?.ms ?? 0,
        log,
        tail: tailOf(log, 800),
      }))
  );
}

export async function reviewInputOf(
  ctx: RepoContext,
  { key, work, earlierCommit, checkedBy, plea, findings }: InputOf<'consult'>,
): Promise<ReviewInput> {
  const { git, plan } = ctx;
  const folder = ctx.jobs.folderOf(key);
  mkdirSync(folder, { recursive: true });
  const wave = waveOf(ownerOf(key));
  const tasks = wave === undefined ? [ctx.task(ownerOf(key))] : plan.tasks.filter((task) => task.wave === wave);

  const { base } = await measuredAsRepair(ctx, key, work);
  let diffSince: Diff | undefined;
  const [earlier] = earlierCommit ? await resolveAll(git, [earlierCommit]) : [];
  if (earlier) {
    // A repair starts from a newer tip. What other tasks landed in between is not the repair.
    const names = (from: string, to: string) =>
      git.fields(['diff-tree', '-r', '-z', '--name-only', '--no-renames', from, to]);
    const paths =
      wave === undefined
        ? [...new Set([...(await names(`${earlier}^`, earlier)), ...(await names(base, work.commit))])]
        : [];
    const only = paths.length <= 1000 ? paths.map((path) => `:(literal)${path}`) : [];
    diffSince = await writeDiff(ctx, join(folder, 'since.diff'), [earlier, work.commit, '--', ...only]);
  }
  // The diff may be cut short, so what a judge rules on comes first.
  const order = join(folder, 'order');
  const first =
    plea === undefined ? [] : [...findings.flatMap(({ file }) => file ?? []), ...ctx.wordsOf(ownerOf(key)).edited];
  if (first.length > 0) writeFileSync(order, first.map((path) => `${path.replace(/[\\*?[#]/g, '\\$&')}\n`).join(''));
  const sorted = first.length > 0 ? [`-O${order}`] : [];
  const diff = await writeDiff(ctx, join(folder, 'change.diff'), [...sorted, base, work.commit, '--']);
  return { tasks, diff, diffSince, checks: checkedBy ? evidenceOf(ctx, checkedBy) : [] };
}
