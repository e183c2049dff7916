import { messageOf } from '../../../plan/refusal.js';
import { watchDenials } from '../../sandbox/launch/denials.js';
import { maskStream } from '../../secrets/mask.js';
import { type Job, type JobEnd, jobFiles } from '../folder.js';
import { awakeTime } from './awake-time.js';
import { CappedLog, watchFor } from './capped-log.js';
import { fileChannel, pipeChannel } from './channels.js';

/** Sends both of a job's streams to its log, and updates `end` from them. */
export async function recordOutput(job: Job, folder: string, end: JobEnd) {
  const agent = job.agent && (await import('../../agents/transcribe.js')).transcribe(folder, job.agent, job.env);
  const log = new CappedLog(jobFiles(folder).log);
  const denials = job.sandbox && watchDenials(job.sandbox, job.cwd, job.env.HOME);
  let lastAt = awakeTime();
  let errors = Buffer.alloc(0);
  let fault: string | undefined;
  const guarded = (write: () => void) => {
    try {
      write();
    } catch (error) {
      fault = `its output could not be kept: ${messageOf(error)}`;
    }
  };

  const channels = [agent?.exitsUnflushed ? fileChannel : pipeChannel, pipeChannel].map((open, index) => {
    const watch = watchFor(job.watch ?? [], end.seen);
    const watchDenied = denials?.stream();
    const masked = maskStream(job.secrets ?? [], (chunk) => {
      watchDenied?.(chunk);
      if (index === 1) errors = Buffer.concat([errors, chunk.subarray(-2000)]).subarray(-2000);
      guarded(() => log.write(agent && index === 0 ? Buffer.from(agent.take(chunk)) : chunk));
    });
    const channel = open(folder, (chunk) => {
      lastAt = awakeTime();
      watch(chunk);
      masked.take(chunk);
    });
    return { ...channel, close: () => channel.close().then(masked.end) };
  });

  return {
    ends: channels.map((channel) => channel.end),
    fault: () => fault,
    publish: () =>
      guarded(() => {
        for (const channel of channels) channel.poll?.();
        agent?.publish();
      }),
    /** In ms. An agent that waits for a tool is not silent, however long the tool takes. */
    silence: () => (agent?.transcript.isInTool ? 0 : awakeTime() - lastAt),
    isHopeless: () => agent?.transcript.isHopeless === true,
    async close() {
      await Promise.all(channels.map((channel) => channel.close()));
      guarded(() => log.close());
      end.errors = job.isHidden ? '' : errors.toString();
      const denied = denials?.found(end.exit !== 0 || job.service !== undefined) ?? [];
      if (denied.length > 0) end.denials = denied;
      guarded(() => agent?.close(end.how === 'exited' && end.exit !== null ? end : undefined));
      end.transcript = agent?.transcript;
    },
  };
}
