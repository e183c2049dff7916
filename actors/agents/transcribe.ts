import { orUndefined, readBytes, replaceJson } from '../files.js';
import { type Job, jobFiles } from '../jobs/folder.js';
import { CappedLog } from '../jobs/supervisor/capped-log.js';
import { pricerFor } from './prices.js';
import { emptyTranscript, type Reader, type Transcript } from './programs/adapter.js';
import { adapters } from './programs/index.js';
import { UsageCounter } from './programs/usage.js';

/** A longer event carries a file or a tool's output, and nothing that we need. */
const longestEvent = 16 * 1024 * 1024;

/**
 * Parses an agent program's events. Runs in the supervisor, so it continues while no engine is alive. `log` takes the
 * text that the events amount to.
 */
export async function transcribe(
  job: Job,
  agent: NonNullable<Job['agent']>,
  folder: string,
  log: (text: string) => void,
) {
  const { conversation, isCapped } = agent;
  const files = jobFiles(folder);
  const transcript: Transcript = { ...emptyTranscript(), conversation, isCapped };
  const counter = new UsageCounter(transcript, pricerFor(agent));
  const { sessions, exitsUnflushed } = 'program' in agent ? adapters[agent.program] : {};
  let isStale = true;
  function logLines(lines: string[]): void {
    isStale = true;
    if (lines.length > 0) log(`${lines.join('\n')}\n`);
  }
  // The SDK is slow to load, so only a supervisor with an ACP job loads it.
  const reader: Reader =
    'program' in agent
      ? adapters[agent.program].reader(transcript, Date.now, counter)
      : new (await import('./acp/client.js')).AcpClient({
          job,
          call: agent.acp,
          folder,
          transcript,
          counter,
          logLines,
        });
  const { dialogue } = reader;
  const began = Date.now();
  const offsets = new Map<string, number>();
  let findSessions: (() => string[]) | undefined;
  const raw = new CappedLog(files.events);
  let pieces: Buffer[] = [];
  let size = 0;

  function logLinesOf(line: string): string[] {
    try {
      return reader.read(JSON.parse(line));
    } catch {
      return line.trim() === '' ? [] : [line.slice(0, 2000)];
    }
  }

  function take(chunk: Buffer): void {
    const lines: string[] = [];
    for (let rest = chunk; rest.length > 0; ) {
      const end = rest.indexOf(10);
      const piece = end < 0 ? rest : rest.subarray(0, end);
      size += piece.length;
      if (size <= longestEvent) pieces.push(Buffer.from(piece));
      if (end < 0) break;
      if (size <= longestEvent) lines.push(...logLinesOf(Buffer.concat(pieces).toString()));
      [pieces, size, rest] = [[], 0, rest.subarray(end + 1)];
    }
    logLines(lines);
  }

  /** Returns the complete lines that a session file has gained since the last call. */
  function newLinesIn(path: string): string[] {
    const offset = offsets.get(path) ?? 0;
    const { bytes } = readBytes(path, offset);
    const end = bytes.lastIndexOf(10);
    offsets.set(path, offset + end + 1);
    return end < 0 ? [] : bytes.toString('utf8', 0, end).split('\n');
  }

  /** If the session files are unreadable or in an unknown format, the program's final totals are used instead. */
  function readSessions(): void {
    if (!sessions || transcript.conversation === undefined) return;
    findSessions ??= sessions.finder(job.env, transcript.conversation);
    for (const line of orUndefined(() => findSessions?.().flatMap(newLinesIn)) ?? []) {
      const reply = orUndefined(() => sessions.replyIn(JSON.parse(line)));
      // The files also hold replies that earlier jobs were charged for.
      if (!reply || reply.at < began) continue;
      counter.count(reply.use, reply.id);
      isStale = true;
    }
  }

  return {
    exitsUnflushed,
    transcript,
    dialogue,
    /** Writes the transcript, if it has changed, for `status` and the budget to read. */
    publish() {
      readSessions();
      if (isStale) replaceJson(files.transcript, transcript);
      isStale = false;
    },
    /** Takes a chunk of standard output. */
    take(chunk: Buffer) {
      take(chunk);
      raw.write(chunk);
    },
    /** `exited` is absent if ashore or a signal ended the program. */
    close(exited?: { exit: number | null; errors: string }) {
      take(Buffer.from('\n'));
      readSessions();
      if (exited) reader.end(exited.exit, exited.errors);
      raw.close();
    },
  };
}
