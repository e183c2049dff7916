import { mkdirSync } from 'node:fs';
import { replaceJson } from '../files.js';
import { type JobEnd, jobFiles } from '../jobs/folder.js';
import { describeEnd, failureOf, setbackOf, succeeded, tailOf } from '../jobs/report.js';
import type { RepoContext } from '../repo-context.js';
import { secretsOf } from '../secrets/known.js';
import { maskAll } from '../secrets/mask.js';
import type { Unplaced } from '../workspaces/jobs/confine.js';
import type { AgentRun } from './order.js';
import { readAnswer, usageIn } from './result.js';

/** Runs the command of a `run` task or of a step. Like an agent it can write a result, but it has no prompt, price or idle limit. */
export async function runCommand(
  ctx: RepoContext,
  given: Unplaced,
  { name, packet, cwd }: { name: string; packet: object; cwd: string },
  start: (job: Unplaced) => Promise<JobEnd>,
): Promise<AgentRun> {
  const folder = ctx.jobs.folderOf(given.key);
  const files = jobFiles(folder);
  if (!ctx.jobs.hasStarted(given.key)) {
    mkdirSync(folder, { recursive: true });
    replaceJson(files.packet, maskAll(packet, await secretsOf(ctx)));
  }
  const env = { ...given.env, ASHORE_PACKET: files.packet, ASHORE_RESULT: files.result };
  const job = { ...given, env, cwd };
  const end = await start(job);
  const answer = readAnswer(files.result) ?? {};
  const { usd, tokens, retryAfterMs } = usageIn(answer);
  const setback = setbackOf(name, end);
  if (setback?.kind === 'fault' && retryAfterMs !== undefined) setback.fault.retryAfter = retryAfterMs;

  const source = end.how === 'timeout' ? 'timeout' : 'executor';

  return {
    ending:
      setback ??
      (succeeded(end)
        ? { kind: 'finished' }
        : { kind: 'failed', source, failure: failureOf(job, folder, end, `${name} ${describeEnd(job, end)}`) }),
    spend:
      usd === undefined && tokens === undefined
        ? null
        : { model: 'run', usd: usd ?? null, tokens: tokens ?? 0, isEstimate: false },
    answer,
    conversation: null,
    summary: tailOf(files.log, 600),
    host: end.host,
    denials: end.denials,
  };
}
