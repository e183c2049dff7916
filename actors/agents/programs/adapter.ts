import type { Cost, UsageCounter, Use } from './usage.js';

/** One headless run of an agent program. Its prompt goes to standard input. */
export interface Call {
  /** `edit`: it may change files and run commands. `read`: it may do neither. */
  access: 'edit' | 'read';
  model?: string;
  effort?: string;
  /** The user's own further arguments. */
  args: string[];
  cwd: string;
  /** A folder of this job's own, outside the worktree. A reviewer must be able to read it: the whole diff is there. */
  folder: string;
  /** A conversation that an earlier job reported, to go on with. */
  resume?: string;
  /** The JSON Schema of the answer, for a program that can hold its model to one. */
  schema?: object;
  /** The dollars that are left of the budget, for a program that can hold itself to a limit. */
  allowance?: number;
}

/** Returns no arguments if there is no value. */
export const flag = (name: string, value: string | undefined): string[] => (value ? [name, value] : []);

export interface Launch {
  /** The program and its arguments. */
  argv: string[];
  env?: Record<string, string>;
  /** Files to write before it starts, by their absolute paths inside the job's folder. */
  files?: Record<string, string>;
  /** The conversation's id, if it is chosen here and not by the program. */
  conversation?: string;
  /** It was given the call's allowance as its limit. */
  isCapped?: boolean;
}

/** Why a run came to nothing. It is told from the program's own events and exit code, never from what a model said. */
export type Trouble =
  /** A usage or rate limit. `resetAt`, in ms since the epoch, if the program says. */
  | { kind: 'limit'; message: string; resetAt?: number }
  /** The service or the network failed. */
  | { kind: 'fault'; message: string }
  | { kind: 'login'; message: string }
  /** The program does not know the conversation that it was told to resume. */
  | { kind: 'forgotten'; message: string }
  /** It stopped at the allowance that it was given. */
  | { kind: 'spent'; message: string }
  /** Anything else, such as a cap on turns. It is the only kind that costs an attempt. */
  | { kind: 'failed'; message: string };

/** What a program's events come to so far. */
export interface Transcript {
  conversation?: string;
  /** What it is doing now, in a few words: "editing src/cart.ts", "running npm test". */
  activity?: string;
  /** A tool call is open, so silence is no sign of a stall. */
  isInTool: boolean;
  /** Absent if nothing that it used has a price. */
  usd?: number;
  tokens: number;
  /** ashore priced some of the tokens, and not the program. */
  isEstimate?: boolean;
  guess?: Cost['guess'];
  /** The figures are this run's so far. The program's next closing figures for the conversation will include them. */
  isInterim?: boolean;
  isCapped?: boolean;
  /** Which of the two figures cover the whole conversation, earlier jobs included, and not just this run. */
  cumulative: { usd: boolean; tokens: boolean };
  /** Its last message. */
  message?: string;
  /** Its answer to the schema, where the program delivers that apart from the message. */
  structured?: unknown;
  /** The program's own success event has come. */
  hasSucceeded: boolean;
  trouble?: Trouble;
  /** The trouble is certain, and the program would only go on retrying or sleeping. It is ended at once. */
  isHopeless?: boolean;
}

export const emptyTranscript = (): Transcript => ({
  isInTool: false,
  tokens: 0,
  cumulative: { usd: false, tokens: false },
  hasSucceeded: false,
});

/** Follows one run of a program, and keeps the transcript that it was made with up to date. */
interface Reader {
  /** Takes one parsed line of standard output, and gives the lines, in words, that a person's log should show. */
  read(event: unknown): string[];
  /** The program has exited by itself. `errors` is the end of its standard error. */
  end(exit: number | null, errors: string): void;
}

/** The files in which a program keeps its conversations, for one whose events tell of its usage late or in part. */
export interface Sessions {
  /** Gives the way to list the files of a conversation and its subagents. `env` is the program's. */
  finder(env: Record<string, string>, conversation: string): () => string[];
  /** The reply that one parsed line records, if it records one. */
  replyIn(line: unknown): { id: string; at: number; use: Use } | undefined;
}

export interface Adapter {
  launch(call: Call): Launch;
  reader(transcript: Transcript, now: () => number, counter?: UsageCounter): Reader;
  sessions?: Sessions;
  /** Whether a conversation can go on in another folder than the one that it began in. */
  resumesElsewhere: boolean;
  /** It exits without waiting for a pipe to take its last events, so it must be given a file to write to. */
  exitsUnflushed?: boolean;
  /** What to type to log in, and to install it. */
  login: string;
  install: string;
}
