import { readlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Spend } from '../../machines/execution.js';
import type { Halt, Work } from '../../machines/values.js';
import type { Agent, Price, Program } from '../../plan/agents.js';
import type { Call, Transcript } from '../agents/programs/adapter.js';
import { ifThere, readOwnJson } from '../files.js';
import type { Identity } from './processes.js';

/** A long process. Its folder is its whole record, and outlives both it and the engine. */
export interface Job {
  key: string;
  command: string;
  cwd: string;
  /** It is handed over in memory and never written down, because it holds the user's secrets. */
  env: Record<string, string>;
  /** A file to give it as standard input. */
  stdin?: string;
  /** Limits in seconds: in all, and with no output. */
  timeout: number;
  idle?: number;
  /** Texts to look out for in all of its output, including the middle that a long log drops. */
  watch?: string[];
  /** Its standard output is this program's events. */
  agent?: { program: Program; conversation?: string; model?: string; price?: Price; isCapped?: boolean };
  /** It is ended if the process that started it dies, and is not left for the next one to adopt. */
  isTethered?: boolean;
  /** Without this it can run on this machine only. */
  portable?: Portable;
}

/** What another machine needs to run a job, in place of `cwd`, `env` and `stdin`: commits and plain data. */
export interface Portable {
  workspace: string;
  work: Work;
  /** The commit that `setup` runs on. `either`: the work's, or else its base. */
  install: 'commit' | 'either' | 'base';
  /** The job is `setup` itself, and has no command besides. */
  isSetup?: boolean;
  /** What a worker must have. */
  label?: string;
  /** Those of ashore's variables that do not depend on the machine. */
  told?: Record<string, string>;
  /** What it does to its files is wanted back. */
  bringsChanges?: boolean;
  /** It is one of several that share a workspace. `after` is the key of the one before. */
  list?: { after?: string; isLast: boolean };
  /** An agent's command holds paths, so it is made where it runs. */
  call?: Pick<Call, 'access' | 'schema' | 'resume' | 'allowance'> & { agent: Agent };
}

/** The worker that ran a job. */
export interface Host {
  name: string;
  cwd: string;
  /** Repositories inside its worktree, whose changes no commit could bring back. */
  nested: string[];
  /** Whether its environment has a key by which Claude's use is billed. */
  hasKey: boolean;
  /** Where a job goes that needs the same workspace, and the try whose workspace that is. */
  queue: string;
  visit: string;
}

/** Where a job on a cluster is, as the coordinator last heard. */
export interface Whereabouts {
  worker?: string;
  /** What it waits for, or is doing in place of its command. */
  note?: string;
  /** The worker's try at it, and how many bytes of that try's log are in the coordinator's. */
  heard?: { attempt: number; bytes: number };
  /** What each try whose worker was lost had reported of its spending. */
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
}

/** Who took the job on. A symbolic link holds it, because making one is atomic and fails if it exists. */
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
  /** In place of the prompt, for a worker that has the conversation. */
  sequel: join(folder, 'sequel.md'),
  /** In place of the claim, for a job that went to a cluster. */
  dispatch: join(folder, 'dispatch.json'),
  whereabouts: join(folder, 'whereabouts.json'),
  /** Beside the folder, so that it also stops a job that has no folder yet, and every part of the same effect. */
  stop: `${folder.replace(/\+[^/]*$/, '')}.stop`,
});

export interface JobAbout {
  command: string;
  leader?: Identity;
}

export const readEnd = (folder: string) => readOwnJson<JobEnd>(jobFiles(folder).end);
export const readAbout = (folder: string) => readOwnJson<JobAbout>(jobFiles(folder).about);
export const readStop = (folder: string) => readOwnJson<Halt>(jobFiles(folder).stop);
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
