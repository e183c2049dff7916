import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { format, inspect } from 'node:util';
import { present } from '../../machines/effects.js';
import type { NamedFunction } from '../../plan/functions.js';
import { messageOf } from '../../plan/refusal.js';
import { readOwnJson, replaceJson, sync, textIfThere } from '../files.js';
import { mask } from '../secrets/mask.js';
import type { Secret } from '../secrets/values.js';
import { retryOnFullDisk, withClaim } from './claim.js';
import { type Claim, type Job, type JobAbout, type JobEnd, jobEnd, jobFiles, readStop } from './folder.js';
import { endProcesses, identify, jobProcesses } from './processes.js';
import { awakeTime } from './supervisor/awake-time.js';
import { CappedLog, watchFor } from './supervisor/capped-log.js';
import { onTick } from './supervisor/ticks.js';

/** How long, in ms, a function has to obey its abort signal. It cannot be killed, so it is then abandoned. */
const grace = 3000;

const resultKeys =
  'usage retryAfter subject summary assumptions blocked question verdict findings earlier refutations'.split(' ');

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
    .then((end) => record(end, folder));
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
  const given = {
    cwd: job.cwd,
    env: { ...job.env, PWD: job.cwd, ASHORE_JOB: mark },
    signal,
    log: output.log,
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
    const value = await Promise.race([(async () => named.call(given))(), givenUp]);
    end.exit = named.isCheck ? exitOfCheck(value) : exitOfWork(value, files.result);
  } catch (error) {
    const text = typeof error === 'string' ? error : inspect(error).replace(/\n +at .*?(?= \{$|$)/gm, unlessOurs);
    output.log('%s', text);
    Object.assign(end, { exit: 1, errors: job.isHidden ? '' : mask(text, job.secrets ?? []).slice(0, 600) });
  } finally {
    stopWatching();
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

/** Any other value fails, since a check that returns 1 or `{ ok: false }` must not pass. */
function exitOfCheck(value: unknown): number {
  if (value === true || value === undefined) return 0;
  if (value === false) return 1;
  throw `A check must give true, false or nothing. This one gave: ${inspect(value, { depth: 0 }).slice(0, 300)}`;
}

function exitOfWork(value: unknown, resultFile: string): number {
  const said = Object.entries(Object(value)).filter(([key, item]) => resultKeys.includes(key) && item !== undefined);
  if (said.length > 0) replaceJson(resultFile, Object.fromEntries(said));
  return said.some(([key]) => key === 'retryAfter') ? 75 : Number(value === false);
}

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
