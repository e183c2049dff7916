import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../plan/refusal.js';
import { replaceJson, replaceJsonDurably, tryLink } from '../../files.js';
import { retryOnFullDisk, withClaim } from '../claim.js';
import { type Claim, type Job, type JobAbout, type JobEnd, jobEnd, jobFiles, readStop } from '../folder.js';
import { currentBoot, endProcesses, type Identity, identify, jobProcesses } from '../processes.js';
import { awakeTime } from './awake-time.js';
import { recordOutput } from './record-output.js';
import { behindSandbox, isKillCode, isKillSignal, startProcess } from './start.js';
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

  const end = await runClaimed(job, folder, claim, supervisor).catch((error) =>
    jobEnd('fault', { detail: messageOf(error) }),
  );
  await retryOnFullDisk(() => replaceJsonDurably(jobFiles(folder).end, end));
}

/** How long, in ms, a service's `stop` command may take. */
const longestStop = 60_000;
/** How long an ACP agent may take to save its conversation and report its cost, once its turn is cancelled. */
const longestCancel = 3000;

async function runClaimed(job: Job, folder: string, claim: Claim, supervisor: SupervisorState): Promise<JobEnd> {
  const isAbandoned = () => supervisor.isEnding() || (job.isTethered === true && supervisor.engineIsGone());
  return withClaim(job, folder, claim, isAbandoned, async () => {
    const { end, fault } = await watchProcess(job, folder, claim.mark, isAbandoned);
    if (end.how !== 'exited' || end.exit === 0) return end;
    // If the engine is gone too, one kill hit both.
    const wasKilled = isKillSignal(end.detail);
    if ((wasKilled || isKillCode(end.exit)) && (supervisor.engineIsGone() || supervisor.isEnding()))
      return { ...end, how: 'lost' };
    if (wasKilled) return { ...end, how: 'killed' };
    return fault === undefined ? end : { ...end, how: 'fault', detail: fault };
  });
}

/** Starts the job's process, enforces its limits, and returns once all its processes are gone. */
async function watchProcess(job: Job, folder: string, mark: string, isAbandoned: () => boolean) {
  const end = jobEnd('exited', { seen: (job.watch ?? []).map(() => false) });
  const began = awakeTime();
  const output = await recordOutput(job, folder, end);
  const { dialogue } = output;
  let stopWatching = () => {};
  let leave = () => {};
  let find = () => jobProcesses(mark)();
  let ending: Promise<void> | undefined;
  try {
    const { child, sandbox } = startProcess(job, folder, mark, output.ends);
    leave = () => sandbox?.leave();
    const exited = once(child, 'exit');
    exited.catch(() => {});
    if (child.stdin) dialogue?.begin(child.stdin);
    if (child.pid !== undefined) {
      const leader = identify(child.pid) ?? { pid: child.pid, start: '', boot: currentBoot() };
      find = jobProcesses(mark, leader, true);
      replaceJson(jobFiles(folder).about, {
        command: job.service ?? job.shownAs ?? job.command,
        leader,
      } satisfies JobAbout);
    }

    stopWatching = onTick(() => {
      const now = awakeTime();
      output.publish();
      sandbox?.sync();
      end.halt = readStop(folder) ?? output.haltAtCeiling();
      if (end.halt) end.how = 'stopped';
      else if (isAbandoned()) end.how = 'lost';
      else if (now - began > job.timeout * 1000) end.how = 'timeout';
      else if (job.idle !== undefined && output.silence() > job.idle * 1000) end.how = 'idle';
      else if (output.isHopeless()) end.how = 'hopeless';
      else if (!dialogue?.isOverdue()) return;
      else if (!dialogue.hasConcluded()) end.how = 'hopeless';
      stopWatching();
      if (job.service) child.stdin?.on('error', () => {}).end();
      const patience = job.service ? longestStop : dialogue?.cancel() && longestCancel;
      const stopped = patience && Promise.race([exited, sleep(patience, undefined, { ref: false })]);
      ending = Promise.allSettled([stopped]).then(() => endProcesses(find));
    });
    const [exit, signal] = await exited;
    Object.assign(end, { exit, detail: signal ?? undefined, ms: Math.round(awakeTime() - began) });
  } finally {
    stopWatching();
    const left = ending ? [] : find();
    if (left.some(({ program }) => program !== 'bwrap')) end.hadLeftovers = true;
    await (ending ?? (left.length > 0 && endProcesses(find)));
    await output.close();
    leave();
  }
  if (end.how === 'exited' && dialogue?.hasConcluded()) Object.assign(end, { exit: 0, detail: undefined });
  return { end: job.sandbox && end.how === 'exited' ? behindSandbox(end, folder) : end, fault: output.fault() };
}
