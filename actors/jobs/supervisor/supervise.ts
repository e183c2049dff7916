import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { messageOf } from '../../../plan/refusal.js';
import { shellArguments } from '../../../plan/shell.js';
import { replaceJson, replaceJsonDurably, tryLink } from '../../files.js';
import { confirmClaim, retryOnFullDisk } from '../claim.js';
import { type Claim, type Job, type JobAbout, type JobEnd, jobEnd, jobFiles, readStop } from '../folder.js';
import { currentBoot, endProcesses, type Identity, identify, jobProcesses } from '../processes.js';
import { awakeTime } from './awake-time.js';
import { recordOutput } from './record-output.js';
import { onTick } from './ticks.js';

interface SupervisorState {
  self: Identity;
  engineIsGone(): boolean;
  /** The supervisor itself was told to end, as in a shutdown. */
  isEnding(): boolean;
}

/** Runs the job and records its end, unless another supervisor has claimed it. */
export async function supervise(job: Job, folder: string, supervisor: SupervisorState): Promise<void> {
  const claim: Claim = { ...supervisor.self, mark: randomUUID() };
  mkdirSync(folder, { recursive: true });
  if (!tryLink(JSON.stringify(claim), jobFiles(folder).claim)) return;

  const end = await runClaimed(job, folder, claim.mark, supervisor).catch((error) =>
    jobEnd('fault', { detail: messageOf(error) }),
  );
  await retryOnFullDisk(() => replaceJsonDurably(jobFiles(folder).end, end));
}

const outsideSignals = new Map([
  ['SIGHUP', 129],
  ['SIGINT', 130],
  ['SIGKILL', 137],
  ['SIGTERM', 143],
]);

async function runClaimed(job: Job, folder: string, mark: string, supervisor: SupervisorState): Promise<JobEnd> {
  const files = jobFiles(folder);
  const early = await confirmClaim(folder);
  if (early) return early;

  const end = jobEnd('exited', { seen: (job.watch ?? []).map(() => false) });
  const began = awakeTime();
  const output = await recordOutput(job, folder, end);
  const stdin = job.stdin === undefined ? 'ignore' : openSync(job.stdin, 'r');
  let stopWatching = () => {};
  let find = () => jobProcesses(mark)();
  try {
    const env = { ...job.env, PWD: job.cwd, ASHORE_JOB: mark };
    const child = spawn('/bin/sh', shellArguments(job.command), {
      cwd: job.cwd,
      env,
      detached: true,
      stdio: [stdin, ...output.ends],
    });
    const exited = once(child, 'exit');
    exited.catch(() => {});
    if (child.pid !== undefined) {
      const leader = identify(child.pid) ?? { pid: child.pid, start: '', boot: currentBoot() };
      find = jobProcesses(mark, leader, true);
      replaceJson(files.about, { command: job.command, leader } satisfies JobAbout);
    }

    stopWatching = onTick(() => {
      const now = awakeTime();
      output.publish();
      end.halt = readStop(folder);
      if (end.halt) end.how = 'stopped';
      else if (supervisor.isEnding() || (job.isTethered && supervisor.engineIsGone())) end.how = 'lost';
      else if (now - began > job.timeout * 1000) end.how = 'timeout';
      else if (job.idle !== undefined && output.silence() > job.idle * 1000) end.how = 'idle';
      else if (output.isHopeless()) end.how = 'hopeless';
      else return;
      stopWatching();
      void endProcesses(find);
    });

    const [exit, signal] = await exited;
    Object.assign(end, { exit, detail: signal ?? undefined, ms: Math.round(awakeTime() - began) });
  } finally {
    stopWatching();
    if (stdin !== 'ignore') closeSync(stdin);
    await endProcesses(find);
    await output.close();
  }

  if (end.how !== 'exited' || end.exit === 0) return end;
  // A shell reports a killed child as 128 plus the signal. If the engine is gone too, one kill hit both.
  const wasKilled = outsideSignals.has(end.detail ?? '');
  const looksKilled = wasKilled || [...outsideSignals.values()].includes(end.exit ?? 0);
  if (looksKilled && (supervisor.engineIsGone() || supervisor.isEnding())) return { ...end, how: 'lost' };
  if (wasKilled) return { ...end, how: 'killed' };
  return output.fault() === undefined ? end : { ...end, how: 'fault', detail: output.fault() };
}
