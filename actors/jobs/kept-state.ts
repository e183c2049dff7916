import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readAnswer, usageIn } from '../agents/result.js';
import { readOwnJson, replaceJson } from '../files.js';
import { digest } from '../names.js';
import { type Job, type JobEnd, jobFiles, readEnd } from './folder.js';

// A job that is cut short is followed by a new job for the same work. A state machine's state passes from one to the next.

export interface Figures {
  usd: number;
  tokens: number;
}

export interface KeptState {
  folder: string;
  /** A link to the present job's worktree. A stored path stays right if the work goes on in another worktree. */
  cwd: string;
  /** What the earlier jobs have reported, and been charged for. */
  charged: Figures;
}

export const isCutShort = (end: JobEnd | undefined) => !end || end.how === 'lost' || end.how === 'stopped';

/** Undefined unless the job is an executor or a step. What an interruption changes in a packet is left out. */
export function stateNameOf(command: string, packet: unknown): string | undefined {
  const { task, role, attempt, findings, notes, answers, step, commit } = Object(packet);
  if (!['implement', 'remediate', 'step'].includes(role)) return undefined;
  return `state-${digest([command, task, role, attempt, findings, notes, answers, step, commit])}`;
}

export function stateFolderOf({ command }: Job, jobFolder: string): string | undefined {
  const name = stateNameOf(command, readOwnJson(jobFiles(jobFolder).packet));
  return name && join(dirname(jobFolder), name);
}

/** Hands the folder to this job. It is emptied unless its last job was cut short. */
export function takeOverState(folder: string, job: Job, jobFolder: string): KeptState {
  const [holder, cwd] = [join(folder, 'holder.json'), join(folder, 'worktree')];
  const last = readOwnJson<{ jobFolder: string; charged: Figures }>(holder);
  let charged = { usd: 0, tokens: 0 };
  if (last && isCutShort(readEnd(last.jobFolder))) {
    const { usd = 0, tokens = 0 } = usageIn(readAnswer(jobFiles(last.jobFolder).result));
    charged = { usd: last.charged.usd + usd, tokens: last.charged.tokens + tokens };
  } else dropState(folder);
  mkdirSync(folder, { recursive: true });
  replaceJson(holder, { jobFolder, charged });
  rmSync(cwd, { force: true });
  symlinkSync(job.cwd, cwd);
  return { folder, cwd, charged };
}

export const dropState = (folder: string) => rmSync(folder, { recursive: true, force: true });
