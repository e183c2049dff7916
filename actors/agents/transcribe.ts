import { replaceJson } from '../files.js';
import { type Job, jobFiles } from '../jobs/folder.js';
import { CappedLog } from '../jobs/supervisor/capped-log.js';
import { pricerFor } from './prices.js';
import { type Adapter, emptyTranscript, type Transcript } from './programs/adapter.js';
import { adapters } from './programs/index.js';
import { Tally } from './programs/usage.js';
import { followLines } from './session-lines.js';

/** An event longer than this carries a file or a tool's output, and nothing that we need. */
const longestEvent = 16 * 1024 * 1024;

export interface Transcriber extends Pick<Adapter, 'exitsUnflushed'> {
  transcript: Transcript;
  /** Takes a chunk of the program's standard output, and gives what a person's log should show of it. */
  take(chunk: Buffer): string;
  /** Writes the transcript for `status` and the budget to read, if it has changed. */
  publish(): void;
  /** `exited` is absent if the program was ended by us or by a signal. */
  close(exited?: { exit: number | null; errors: string }): void;
}

/** A program's own files may be unreadable, or in a form that we do not know. Its closing figures then serve. */
function attempted<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Follows an agent program's events. It runs in the supervisor, so it goes on while no engine is alive. */
export function transcribe(folder: string, agent: NonNullable<Job['agent']>, env: Job['env']): Transcriber {
  const { program, conversation, isCapped } = agent;
  const files = jobFiles(folder);
  const transcript: Transcript = { ...emptyTranscript(), conversation, isCapped };
  const tally = new Tally(transcript, pricerFor(agent));
  const reader = adapters[program].reader(transcript, Date.now, tally);
  const { sessions } = adapters[program];
  const began = Date.now();
  const newLinesIn = followLines();
  let findSessions: (() => string[]) | undefined;
  const raw = new CappedLog(files.events);
  let pieces: Buffer[] = [];
  let size = 0;
  let isStale = true;

  function wordsOf(line: string): string[] {
    isStale = true;
    try {
      return reader.read(JSON.parse(line));
    } catch {
      return line.trim() === '' ? [] : [line.slice(0, 2000)];
    }
  }

  function take(chunk: Buffer): string {
    const words: string[] = [];
    for (let rest = chunk; rest.length > 0; ) {
      const end = rest.indexOf(10);
      const piece = end < 0 ? rest : rest.subarray(0, end);
      size += piece.length;
      if (size <= longestEvent) pieces.push(Buffer.from(piece));
      if (end < 0) break;
      if (size <= longestEvent) words.push(...wordsOf(Buffer.concat(pieces).toString()));
      [pieces, size, rest] = [[], 0, rest.subarray(end + 1)];
    }
    return words.map((line) => `${line}\n`).join('');
  }

  function readSessions(): void {
    if (!sessions || transcript.conversation === undefined) return;
    findSessions ??= sessions.finder(env, transcript.conversation);
    for (const line of attempted(() => newLinesIn(findSessions?.() ?? [])) ?? []) {
      const reply = attempted(() => sessions.replyIn(JSON.parse(line)));
      // The files also hold what earlier jobs in the conversation were charged for.
      if (!reply || reply.at < began) continue;
      tally.count(reply.use, reply.id);
      isStale = true;
    }
  }

  function publish(): void {
    readSessions();
    if (isStale) replaceJson(files.transcript, transcript);
    isStale = false;
  }

  return {
    exitsUnflushed: adapters[program].exitsUnflushed,
    transcript,
    publish,
    take(chunk) {
      const words = take(chunk);
      raw.write(chunk);
      return words;
    },
    close(exited) {
      take(Buffer.from('\n'));
      readSessions();
      if (exited) reader.end(exited.exit, exited.errors);
      raw.close();
    },
  };
}
