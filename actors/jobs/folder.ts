import { readlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Spend } from '../../machines/execution.js';
import type { Denial, Halt, Work } from '../../machines/values.js';
import type { Agent, Price, Program } from '../../plan/agents.js';
import type { Isolation } from '../../plan/isolation.js';
import type { AcpCall } from '../agents/acp/launch.js';
import type { Call, Transcript } from '../agents/programs/adapter.js';
import { ifThere, readOwnJson, textIfThere } from '../files.js';
import type { Sandbox } from '../sandbox/rules.js';
import type { Secret } from '../secrets/values.js';
import type { Identity } from './processes.js';

/** A long-running process. Its folder is its whole record, and outlives both the process and the engine. */
export interface Job {
  key: string;
  command: string;
  cwd: string;
  /** Passed in memory and never written to disk, because it holds the user's secrets. */
  env: Record<string, string>;
  /** Masked in the job's output. These too are never written to disk. */
  secrets?: Secret[];
  /** The job's record keeps nothing of its output but the log, which the caller has put out of agents' sight. */
  isHidden?: boolean;
  stdin?: string;
  /** Limits in seconds: total time, and time without output. */
  timeout: number;
  idle?: number;
  /** Texts to search for in all output, including the middle that a long log drops. */
  watch?: string[];
  /** Set if standard output is an agent program's event stream, or an ACP agent's side of the connection. */
  agent?: { conversation?: string; model?: string; price?: Price; isCapped?: boolean } & (
    | { program: Program }
    | { acp: AcpCall }
  );
  sandbox?: Sandbox;
  /** What logs show in place of a command that ashore wrote. */
  shownAs?: string;
  /** Set for a service, to what logs show of it. It is told to stop by the end of its standard input. */
  service?: string;
  /** The folders of the locks that it holds while it runs, against the repository's other plans. */
  locks?: string[];
  /** End the job if the process that started it dies, instead of leaving it for the next engine. */
  isTethered?: boolean;
  /** Absent if the job can run only on this machine. */
  portable?: Portable;
}

/** What the plan says of the jobs that run one task's code, or the whole run's. */
export interface Terms {
  isolation: Isolation;
  /** The plan's and the task's `env`, as written. */
  env: Record<string, string>;
  /** The jobs judge work that no gate has passed yet, or else landed work, or else only the user's own. */
  code: 'task' | 'landed' | 'user';
}

/** What another machine needs to run a job, in place of `cwd`, `env` and `stdin`: commits and plain data. */
export interface Portable {
  workspace: string;
  work: Work;
  /** The commit that `setup` runs on. `either`: the work's, or else its base. */
  install: 'commit' | 'either' | 'base';
  /** The job only runs `setup`. */
  isSetup?: boolean;
  /** The label that a worker must have. */
  label?: string;
  /** The `ASHORE_*` variables that do not depend on the machine. */
  told?: Record<string, string>;
  /** In place of those of the job's task. */
  terms?: Terms;
  /** The task that a check belongs to. */
  owner?: string | null;
  /** The job's file changes are sent back to the coordinator. */
  bringsChanges?: boolean;
  /** Set for checks that share a workspace. `after` is the previous check's key. */
  list?: { after?: string; isLast: boolean };
  /** An agent's command holds paths, so the worker builds it from this. */
  call?: Pick<Call, 'access' | 'schema' | 'resume' | 'allowance'> & { agent: Agent };
}

/** The worker that ran a job. */
export interface Host {
  name: string;
  cwd: string;
  /** Nested repositories in the worktree, whose changes no commit can bring back. */
  nested: string[];
  /** Whether the worker's environment has a billing key for Claude. */
  hasKey: boolean;
  /** Whether `setup` left a build there, which another commit may break. */
  hasBuild?: boolean;
  /** The worker's private queue and the job attempt's id, for a later job that needs the same workspace. */
  queue: string;
  visit: string;
}

/** Where a job on a cluster is, as the coordinator last heard. */
export interface Whereabouts {
  worker?: string;
  /** What the job is waiting for, or doing before its command. */
  note?: string;
  /** The current attempt, and how many bytes of its log the coordinator has. */
  heard?: { attempt: number; bytes: number };
  /** The reported spending of each attempt whose worker was lost. */
  forfeits?: Array<Pick<Spend, 'usd' | 'tokens' | 'soFar'> & { isEstimate?: boolean }>;
}

export interface JobEnd {
  /**
   * `killed`: by a signal that was not ours. `lost`: it went down together with the engine or the machine.
   * `hopeless`: an agent program said that it cannot succeed, and was spared its retries.
   * `fault`: it could not be started, or its output could not be kept.
   */
  how: 'exited' | 'timeout' | 'idle' | 'stopped' | 'killed' | 'lost' | 'hopeless' | 'fault';
  exit: number | null;
  /** The signal, or the cause of the fault. */
  detail?: string;
  halt?: Halt;
  at: number;
  ms: number;
  /** For each watched text, whether it appeared. */
  seen: boolean[];
  /** The end of its standard error. */
  errors: string;
  transcript?: Transcript;
  host?: Host;
  denials?: Denial[];
  /** The job left processes running, which were ended with it. */
  hadLeftovers?: boolean;
}

/** The process that claimed the job. Stored as a symbolic link, since creating one is atomic and fails if it exists. */
export interface Claim extends Identity {
  /** The value of `ASHORE_JOB` in all of the job's processes. */
  mark: string;
}

export const jobFiles = (folder: string) => ({
  claim: join(folder, 'claim'),
  about: join(folder, 'job.json'),
  log: join(folder, 'output.log'),
  end: join(folder, 'end.json'),
  prompt: join(folder, 'prompt.md'),
  packet: join(folder, 'packet.json'),
  events: join(folder, 'events.jsonl'),
  transcript: join(folder, 'transcript.json'),
  result: join(folder, 'result.json'),
  /** Exists while an agent runs under a budget. */
  ceiling: join(folder, 'ceiling.json'),
  /** Marks the job of a step, and holds the step's id. */
  step: join(folder, 'step'),
  /** Words that a sandbox's or a service's shell writes on how far it has got. */
  notes: join(folder, 'notes'),
  /** Replaces the prompt if a worker, or an ACP agent, turns out to have the conversation. */
  sequel: join(folder, 'sequel.md'),
  /** Replaces the claim for a job that was sent to a cluster. */
  dispatch: join(folder, 'dispatch.json'),
  whereabouts: join(folder, 'whereabouts.json'),
  /** Marks a regression check that passed. It is beside the folder, so that it outlasts the folder's removal. */
  passed: `${folder}.passed`,
  /** Beside the folder, so that it also stops a job that has no folder yet, and every part of the same effect. */
  stop: `${folder.replace(/\+[^/]*$/, '')}.stop`,
});

export interface JobAbout {
  command: string;
  leader?: Identity;
}

export const readEnd = (folder: string) => readOwnJson<JobEnd>(jobFiles(folder).end);
export const readAbout = (folder: string) => readOwnJson<JobAbout>(jobFiles(folder).about);
export const readNotes = (folder: string) => textIfThere(jobFiles(folder).notes)?.split('\n').filter(Boolean) ?? [];
export const readStop = (folder: string) => readOwnJson<Halt>(jobFiles(folder).stop);
export const readTranscript = (folder: string) => readOwnJson<Transcript>(jobFiles(folder).transcript);
export const readWhereabouts = (folder: string) => readOwnJson<Whereabouts>(jobFiles(folder).whereabouts);

export function readClaim(folder: string): Claim | undefined {
  const text = ifThere(() => readlinkSync(jobFiles(folder).claim));
  return text === undefined ? undefined : JSON.parse(text);
}

export const jobEnd = (how: JobEnd['how'], more: Partial<JobEnd> = {}): JobEnd => ({
  how,
  exit: null,
  at: Date.now(),
  ms: 0,
  seen: [],
  errors: '',
  ...more,
});
