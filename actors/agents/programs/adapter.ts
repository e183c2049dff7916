import type { Writable } from 'node:stream';
import type { Cost, UsageCounter, Use } from './usage.js';

/** One headless run of an agent program. Its prompt goes to standard input. */
export interface Call {
  /** `edit`: it may change files and run commands. `read`: it may do neither. */
  access: 'edit' | 'read';
  model?: string;
  effort?: string;
  /** Extra arguments from the plan. */
  args: string[];
  cwd: string;
  /** The job's folder, outside the worktree. A reviewer must be able to read it, since it holds the whole diff. */
  folder: string;
  /** The id of an earlier job's conversation to continue. */
  resume?: string;
  /** The answer's JSON Schema, for a program that can enforce one. */
  schema?: object;
  /** Dollars left in the budget, for a program that can enforce a limit. */
  allowance?: number;
  /** Set if the job runs in ashore's sandbox. The program's own must be off where it cannot start inside that. */
  sandbox?: { canNest: boolean };
}

export const flag = (name: string, value: string | undefined): string[] => (value ? [name, value] : []);

export interface Launch {
  argv: string[];
  env?: Record<string, string>;
  /** Files to write into the job's folder first, by absolute path. */
  files?: Record<string, string>;
  /** Set if ashore, not the program, chooses the conversation's id. */
  conversation?: string;
  /** The allowance was passed to the program as its limit. */
  isCapped?: boolean;
}

/** Why a run failed, according to the program's events and exit code, never to what a model said. */
export type Trouble =
  /** A usage or rate limit. `resetAt` is in ms since the epoch. */
  | { kind: 'limit'; message: string; resetAt?: number }
  | { kind: 'fault'; message: string }
  | { kind: 'login'; message: string; remedy?: string }
  /** The agent cannot work until a person corrects its command or its settings. */
  | { kind: 'unusable'; message: string; remedy: string }
  /** The program does not know the conversation to resume. */
  | { kind: 'forgotten'; message: string }
  /** The program stopped at its allowance. */
  | { kind: 'spent'; message: string }
  /** Anything else, such as a cap on turns. Only this kind costs an attempt. */
  | { kind: 'failed'; message: string };

/** A summary of a program's events so far. */
export interface Transcript {
  conversation?: string;
  /** For example "editing src/cart.ts" or "running npm test". */
  activity?: string;
  /** A tool call is open, so silence is not a stall. */
  isInTool: boolean;
  /** Absent if no usage has a price. */
  usd?: number;
  /** The first cost that an ACP agent reported. It shows whether a resumed agent counts from zero again. */
  firstUsd?: number;
  tokens: number;
  /** ashore, not the program, priced some of the tokens. */
  isEstimate?: boolean;
  guess?: Cost['guess'];
  /** The figures cover this run so far. The conversation's next final totals will include them. */
  isInterim?: boolean;
  isCapped?: boolean;
  /** Whether each figure covers the whole conversation, including earlier jobs, or only this run. */
  cumulative: { usd: boolean; tokens: boolean };
  message?: string;
  /** The answer to the schema, if the program reports it apart from the last message. */
  structured?: unknown;
  /** The program has emitted its success event. */
  hasSucceeded: boolean;
  trouble?: Trouble;
  /** The program would only keep retrying or sleeping, so the supervisor ends it at once. */
  isHopeless?: boolean;
  /** Resuming the conversation would not help, so the next job starts a new one. */
  isDeadEnd?: boolean;
}

export const emptyTranscript = (): Transcript => ({
  isInTool: false,
  tokens: 0,
  cumulative: { usd: false, tokens: false },
  hasSucceeded: false,
});

/** Updates a transcript from the events of one run. */
export interface Reader {
  /** Takes one parsed line of standard output, and returns the lines to log. */
  read(event: unknown): string[];
  /** Called if the program exits by itself. `errors` is the end of its standard error. */
  end(exit: number | null, errors: string): void;
  dialogue?: Dialogue;
}

/** ashore's side of a connection to an agent, which lasts as long as the job. */
export interface Dialogue {
  /** `input` is the agent's standard input. */
  begin(input: Writable): void;
  /** Asks the agent to stop. Returns whether there was a turn to stop. */
  cancel(): boolean;
  /** The agent is repeating what earlier jobs have already shown. */
  isReplaying(): boolean;
  /** The agent has given its last answer, so how its process ends no longer matters. */
  hasConcluded(): boolean;
  /** The agent should have exited by now, or should have answered its first request. */
  isOverdue(): boolean;
  /** Called once the agent's processes are gone. */
  close(): Promise<void>;
}

/** Reads a program's session files, for programs whose events report usage late or in part. */
export interface Sessions {
  /** Returns a function that lists the files of a conversation and its subagents. `env` is the program's. */
  finder(env: Record<string, string>, conversation: string): () => string[];
  replyIn(line: unknown): { id: string; at: number; use: Use } | undefined;
}

export interface Adapter {
  launch(call: Call): Launch;
  reader(transcript: Transcript, now: () => number, counter?: UsageCounter): Reader;
  sessions?: Sessions;
  /** Whether a conversation can be resumed from a different folder. */
  resumesElsewhere: boolean;
  /** The program exits without flushing a pipe, so its output must go to a file. */
  exitsUnflushed?: boolean;
  /** The commands that log in and install, for messages. */
  login: string;
  install: string;
}
