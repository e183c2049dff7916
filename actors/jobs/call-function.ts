import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { format, inspect } from 'node:util';
import { present } from '../../machines/present.js';
import type { NamedFunction } from '../../plan/functions.js';
import { messageOf } from '../../plan/refusal.js';
import { readOwnJson, replaceJson, sync, textIfThere } from '../files.js';
import { mask } from '../secrets/mask.js';
import type { Secret } from '../secrets/values.js';
import { retryOnFullDisk, withClaim } from './claim.js';
import { type Claim, type Job, type JobAbout, type JobEnd, jobEnd, jobFiles, readStop } from './folder.js';
import { exitOfCheck, FunctionResult } from './function-result.js';
import { dropState, isCutShort, type KeptState, stateFolderOf, takeOverState } from './kept-state.js';
import { endProcesses, identify, jobProcesses } from './processes.js';
import { callIn } from './running-functions.js';
import { awakeTime } from './supervisor/awake-time.js';
import { CappedLog, watchFor } from './supervisor/capped-log.js';
import { onTick } from './supervisor/ticks.js';

/** How long, in ms, a function has to obey its abort signal. It cannot be killed, so it is then abandoned. */
const grace = 3000;

/** Claims the job synchronously, then calls the function and writes the same files as a command's job. */
export function call(named: NamedFunction, job: Job, folder: string): Promise<JobEnd> {
  const claim: Claim = { ...present(identify(process.pid)), mark: randomUUID() };
  mkdirSync(folder, { recursive: true });
  symlinkSync(JSON.stringify(claim), jobFiles(folder).claim);
  return withClaim(
    job,
    folder,
    claim,
    () => false,
    () => callClaimed(named, job, folder, claim.mark),
  )
    .catch((error) => jobEnd('fault', { detail: messageOf(error) }))
    .then((end) => record(end, folder))
    .then((end) => {
      const state = stateFolderOf(job, folder);
      if (state && !isCutShort(end)) dropState(state);
      return end;
    });
}

async function record(end: JobEnd, folder: string): Promise<JobEnd> {
  const files = jobFiles(folder);
  await retryOnFullDisk(async () => {
    // Rename before syncing, so that the end survives a kill as early as possible.
    replaceJson(files.end, end);
    await Promise.all([files.result, files.end, folder].filter(existsSync).map(sync));
  });
  return end;
}

async function callClaimed(named: NamedFunction, job: Job, folder: string, mark: string): Promise<JobEnd> {
  const files = jobFiles(folder);
  const end = jobEnd('exited', { seen: (job.watch ?? []).map(() => false) });
  const began = performance.now();
  const deadline = awakeTime() + job.timeout * 1000;
  const output = openOutput(files.log, job.secrets ?? [], watchFor(job.watch ?? [], end.seen));
  replaceJson(files.about, { command: job.command } satisfies JobAbout);

  const controller = new AbortController();
  const { signal } = controller;
  const stopWatching = onTick(() => {
    end.halt = readStop(folder);
    if (!end.halt && awakeTime() <= deadline) return;
    end.how = end.halt ? 'stopped' : 'timeout';
    stopWatching();
    controller.abort(new Error(end.halt ? `stopped: ${end.halt.why}` : 'the time limit was reached'));
  });
  const result = new FunctionResult((said, isInterim) => {
    replaceJson(files.result, said);
    // The rename has made it safe against a kill. The end of the job syncs it again, and reports a failure.
    if (isInterim) sync(files.result).catch(() => {});
  });
  function keepState(): KeptState | undefined {
    const kept = stateFolderOf(job, folder);
    const state = kept === undefined ? undefined : takeOverState(kept, job, folder);
    result.charged = state?.charged ?? result.charged;
    return state;
  }
  const given = {
    cwd: job.cwd,
    env: { ...job.env, PWD: job.cwd, ASHORE_JOB: mark },
    signal,
    log: output.log,
    spend: result.spend,
    prompt: textIfThere(files.prompt) ?? '',
    packet: readOwnJson(files.packet),
  };

  const ended = new AbortController();
  const endChildren = () => endProcesses(jobProcesses(mark));
  const givenUp = once(signal, 'abort').then(async () => {
    await Promise.all([endChildren(), sleep(grace, undefined, { signal: ended.signal })]);
    throw 'It did not heed its signal, and was given up.';
  });
  try {
    const value = await Promise.race([callIn(job.cwd, () => named.call(given, keepState)), givenUp]);
    end.exit = named.isCheck ? exitOfCheck(value) : result.take(value);
  } catch (error) {
    const text = typeof error === 'string' ? error : inspect(error).replace(/\n +at .*?(?= \{$|$)/gm, unlessOurs);
    output.log('%s', text);
    Object.assign(end, { exit: 1, errors: job.isHidden ? '' : mask(text, job.secrets ?? []).slice(0, 600) });
  } finally {
    stopWatching();
    // A function may fail of the stop itself before the next tick sees that, as when it awaits a call of its own run.
    const halt = end.how === 'exited' && (end.exit !== 0 || result.isFailure) ? readStop(folder) : undefined;
    if (halt) Object.assign(end, { how: 'stopped', halt });
    result.close();
    ended.abort();
    // Not `awakeTime`, which would take a function that blocks the process for system sleep.
    end.ms = Math.round(performance.now() - began);
    await endChildren();
    output.close();
  }
  return end;
}

/** Drops ashore's and Node's stack frames, which tell the function's author nothing. */
const unlessOurs = (frame: string) =>
  frame.includes('node:internal') || frame.includes(new URL('../..', import.meta.url).href) ? '' : frame;

function openOutput(path: string, secrets: Secret[], watch: (chunk: Buffer) => void) {
  let file: CappedLog | undefined = new CappedLog(path);
  return {
    /** An abandoned function may still call this after the descriptor has been reused. */
    log(...values: unknown[]): void {
      const line = `${format(...values)}\n`;
      file?.write(Buffer.from(mask(line, secrets)));
      if (file) watch(Buffer.from(line));
    },
    close(): void {
      const closing = file;
      file = undefined;
      closing?.close();
    },
  };
}
