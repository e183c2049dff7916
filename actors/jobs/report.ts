import { stripVTControlCharacters } from 'node:util';
import prettyMs from 'pretty-ms';
import { type Denial, describeDenial } from '../../machines/denial.js';
import type { Setback } from '../../machines/effects.js';
import type { Failure } from '../../machines/values.js';
import { readBytes } from '../files.js';
import { type Job, type JobEnd, jobFiles } from './folder.js';

/** The exit code by which a program says "not my fault, try again later" (EX_TEMPFAIL). */
const tryAgain = 75;

export function tailOf(path: string, bytes: number): string {
  return stripVTControlCharacters(readBytes(path, -bytes, bytes).bytes.toString())
    .replaceAll('\r\n', '\n')
    .trim();
}

export const succeeded = ({ how, exit }: JobEnd) => how === 'exited' && exit === 0;

/** The shell's exit codes for a command that is not executable, or was not found. */
export const isUnrunnableExit = (exit: number | null | undefined) => exit === 126 || exit === 127;

/** The shell's own error, if that is all that the log holds. */
export const shellErrorIn = (log: string) => /^\S*sh: .*$/.exec(tailOf(log, 2000))?.[0];

const looksLikeCause = /\b(fail(s|ed|ure)?|error|panic(ked)?|assert\w*|expected|received|traceback|not ok)\b|[✕✗●]/i;

/** Returns the end of the output, preceded by earlier lines that look like the cause. */
export function usefulPart(output: string, errors: string, length: number): string {
  const end = output.slice(-length);
  const earlier = output.slice(0, -length).split('\n');
  const causes = earlier.filter(
    (line, index) => looksLikeCause.test(line) || looksLikeCause.test(earlier[index - 1] ?? ''),
  );
  const lastErrors = stripVTControlCharacters(errors).trim().slice(-600);
  const parts = [
    causes
      .map((line) => line.slice(0, 200))
      .join('\n')
      .slice(0, 1200),
    end.includes(lastErrors.slice(-60)) ? '' : lastErrors,
    end,
  ];
  return parts.filter(Boolean).join('\n…\n');
}

export function quoted(command: string): string {
  const [first = '', ...rest] = command.trim().split('\n');
  return `\`${first.slice(0, 120)}${rest.length > 0 || first.length > 120 ? ' …' : ''}\``;
}

/** Describes how a job failed, as the end of a sentence. */
export function describeEnd(job: Pick<Job, 'timeout' | 'idle'>, end: JobEnd): string {
  const span = (seconds = 0) => prettyMs(seconds * 1000);
  if (end.how === 'timeout') return `was ended at its time limit of ${span(job.timeout)}`;
  if (end.how === 'idle') return `was ended after ${span(job.idle)} with no output`;
  return `failed (${end.exit === null ? end.detail : `exit ${end.exit}`})`;
}

export const describeDenials = (denials: Denial[] = []) => denials.map(describeDenial).join('\n');

/** `summarise` returns a few lines about the output, which are appended to the evidence. */
export function failureOf(
  job: Pick<Job, 'cwd'>,
  folder: string,
  end: JobEnd,
  title: string,
  summarise?: (output: string) => string,
): Failure {
  const { log } = jobFiles(folder);
  // Paths are made relative, because whoever repairs this works in another folder.
  const output = tailOf(log, 256 * 1024).replaceAll(`${end.host?.cwd ?? job.cwd}/`, '');
  const summary = [summarise?.(output), describeDenials(end.denials)].filter(Boolean).join('\n').slice(0, 1500);
  const excerpt = usefulPart(output, end.errors, 2000 - summary.length);
  return { title, evidence: summary ? `${excerpt}\n\n${summary}` : excerpt, log };
}

/** Names the worker in a fault's message, since the fault may be specific to it. */
export const whereOf = ({ host }: JobEnd) => (host ? ` on ${host.name}` : '');

/** Returns a setback if the job was interrupted or hit a fault, neither of which reflects on the work. */
export function setbackOf(
  what: string,
  end: JobEnd,
  expectedExit = 0,
): Exclude<Setback, { kind: 'failed' }> | undefined {
  const fault = (cause: string) =>
    ({ kind: 'fault', fault: { message: `${what}${whereOf(end)} ${cause}`, at: end.at + end.ms } }) as const;
  switch (end.how) {
    case 'stopped':
    case 'lost':
      return { kind: 'interrupted' };
    case 'killed':
      return fault(`was killed from outside (${end.detail})`);
    case 'fault':
      return fault(`could not run: ${end.detail}`);
    default:
      return end.exit === tryAgain && expectedExit !== tryAgain && end.how === 'exited'
        ? fault(`asked to be tried again later (exit ${tryAgain})`)
        : undefined;
  }
}

/** Returns a setback unless the command exited with 0. */
export function setbackUnlessOk(job: Job, folder: string, end: JobEnd, what: string): Setback | undefined {
  const name = `${what} ${quoted(job.command)}`;
  const setback = setbackOf(name, end);
  if (setback || succeeded(end)) return setback;
  return { kind: 'failed', failure: failureOf(job, folder, end, `${name} ${describeEnd(job, end)}`) };
}
