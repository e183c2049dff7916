import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { shellArguments } from '../../../plan/shell.js';
import { enter } from '../../sandbox/launch/enter.js';
import { type Job, type JobEnd, jobFiles, readNotes } from '../folder.js';

/**
 * bubblewrap exits with 1 if it cannot start the command, and with 128 plus the signal if that was killed. A command
 * can exit with those too. This shell tells them apart in the job's notes: a shell reports a killed child in words.
 */
const witness = 'echo started >&3; exec 4>&2 2>&3; (exec 2>&4 3>&- 4>&- "$@"); exit $?';

/** Starts the job's process, in its sandbox if it has one. */
export function startProcess(job: Job, folder: string, mark: string, outputs: number[]) {
  const sandbox = job.sandbox && enter(job.sandbox, job.cwd, mark);
  const shell = ['/bin/sh', ...shellArguments(job.command)];
  const [program = '', ...args] = [
    ...(sandbox?.argv ?? []),
    ...(sandbox && !job.service ? ['/bin/sh', '-c', witness, 'sh'] : []),
    ...shell,
  ];
  const isSpokenTo = Boolean(job.service || (job.agent && 'acp' in job.agent));
  const stdin = job.stdin === undefined || isSpokenTo ? undefined : openSync(job.stdin, 'r');
  const notes = sandbox || job.service ? [openSync(jobFiles(folder).notes, 'a')] : [];
  try {
    const env = { ...job.env, PWD: job.cwd, ASHORE_JOB: mark };
    const stdio = [isSpokenTo ? ('pipe' as const) : (stdin ?? ('ignore' as const)), ...outputs, ...notes];
    return { child: spawn(program, args, { cwd: job.cwd, env, detached: true, stdio }), sandbox };
  } finally {
    for (const descriptor of [stdin ?? [], notes].flat()) closeSync(descriptor);
  }
}

const signals = new Map([
  [129, 'SIGHUP'],
  [130, 'SIGINT'],
  [137, 'SIGKILL'],
  [143, 'SIGTERM'],
]);

/** The exit codes by which a shell reports a child that was killed from outside. */
export const isKillCode = (exit: number | null) => signals.has(exit ?? 0);
export const isKillSignal = (signal: string | undefined) => [...signals.values()].some((each) => each === signal);

/** How the command itself ended, given how its sandbox did. */
export function behindSandbox(end: JobEnd, folder: string): JobEnd {
  if (end.exit === null) return end;
  const [started, ...said] = readNotes(folder);
  if (!started) return { ...end, how: 'fault', detail: `its sandbox did not start (${end.errors.trim()})` };
  return said.length > 0 && isKillCode(end.exit) ? { ...end, exit: null, detail: signals.get(end.exit) } : end;
}
