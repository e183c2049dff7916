import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../plan/refusal.js';
import { type Job, type JobEnd, jobFiles } from './folder.js';
import { CappedLog, watchFor } from './output.js';
import { takePipe } from './pipes.js';

/** Every read lands here and is dealt with at once, so that output of any size leaves nothing for the collector. */
const inbox = Buffer.allocUnsafe(64 * 1024);

/** Sends both of a job's streams to its log, and keeps up to date what `end` says of them. */
export async function recordOutput(job: Job, folder: string, end: JobEnd) {
  const agent = job.agent && (await import('../agents/transcribe.js')).transcribe(folder, job.agent);
  const log = new CappedLog(jobFiles(folder).log);
  const pipes = [takePipe(folder), takePipe(folder)];
  let lastAt = performance.now();
  let errors = Buffer.alloc(0);
  let fault: string | undefined;
  const guarded = (write: () => void) => {
    try {
      write();
    } catch (error) {
      fault = `its output could not be kept: ${messageOf(error)}`;
    }
  };

  const streams = pipes.map(({ read }, index) => {
    const watch = watchFor(job.watch ?? [], end.seen);
    const take = (chunk: Buffer) => {
      lastAt = performance.now();
      watch(chunk);
      if (index === 1) errors = Buffer.concat([errors, chunk.subarray(-2000)]).subarray(-2000);
      guarded(() => log.write(agent && index === 0 ? Buffer.from(agent.take(chunk)) : chunk));
      return true;
    };
    const onread = { buffer: inbox, callback: (length: number) => take(inbox.subarray(0, length)) };
    const options = { fd: read, readable: true, writable: false, onread };
    return new Socket(options).resume();
  });
  const drained = Promise.allSettled(streams.map((stream) => once(stream, 'close')));

  return {
    ends: pipes.map(({ write }) => write),
    fault: () => fault,
    publish: () => guarded(() => agent?.publish()),
    /** In ms. An agent that waits for a tool is not silent, however long the tool takes. */
    silence: () => (agent?.transcript.isInTool ? 0 : performance.now() - lastAt),
    isHopeless: () => agent?.transcript.isHopeless === true,
    async close() {
      for (const { write } of pipes) closeSync(write);
      // A process that shed its mark and left the group could hold a pipe open for ever.
      await Promise.race([drained, sleep(2000, undefined, { ref: false })]);
      for (const stream of streams) stream.destroy();
      guarded(() => log.close());
      end.errors = errors.toString();
      guarded(() => agent?.close(end.how === 'exited' && end.exit !== null ? end : undefined));
      end.transcript = agent?.transcript;
    },
  };
}
