import { messageOf } from '../../../plan/refusal.js';
import { reportedIn } from '../../agents/reported.js';
import { watchDenials } from '../../sandbox/launch/denials.js';
import { maskStream } from '../../secrets/mask.js';
import { haltAtCeiling } from '../ceiling.js';
import { type Job, type JobEnd, jobFiles } from '../folder.js';
import { awakeTime } from './awake-time.js';
import { CappedLog, watchFor } from './capped-log.js';
import { fileChannel, pipeChannel } from './channels.js';

/** Sends both of a job's streams to its log, and updates `end` from them. */
export async function recordOutput(job: Job, folder: string, end: JobEnd) {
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

  const logText = (text: string) => guarded(() => log.write(Buffer.from(text)));
  const agent =
    job.agent && (await (await import('../../agents/transcribe.js')).transcribe(job, job.agent, folder, logText));
  const dialogue = agent?.dialogue;

  const channels = [agent?.exitsUnflushed ? fileChannel : pipeChannel, pipeChannel].map((open, index) => {
    const watch = watchFor(job.watch ?? [], end.seen);
    const watchDenied = denials?.stream();
    const masked = maskStream(job.secrets ?? [], (chunk) => {
      if (index === 1 || !dialogue?.isReplaying()) watchDenied?.(chunk);
      if (index === 1) errors = Buffer.concat([errors, chunk.subarray(-2000)]).subarray(-2000);
      guarded(() => (agent && index === 0 ? agent.take(chunk) : log.write(chunk)));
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
    dialogue,
    fault: () => fault,
    publish: () =>
      guarded(() => {
        for (const channel of channels) channel.poll?.();
        agent?.publish();
      }),
    /** In ms. An agent that waits for a tool is not silent, however long the tool takes. */
    silence: () => (agent?.transcript.isInTool ? 0 : awakeTime() - lastAt),
    haltAtCeiling: () =>
      agent && !agent.transcript.hasSucceeded ? haltAtCeiling(folder, reportedIn(agent.transcript, true)) : undefined,
    isHopeless: () => agent?.transcript.isHopeless === true,
    async close() {
      await Promise.all(channels.map((channel) => channel.close()));
      await dialogue?.close();
      end.errors = job.isHidden ? '' : errors.toString();
      const hasFailed = dialogue ? !agent.transcript.hasSucceeded : end.exit !== 0;
      const denied = denials?.found(hasFailed || job.service !== undefined) ?? [];
      if (denied.length > 0) end.denials = denied;
      guarded(() => agent?.close(end.how === 'exited' && end.exit !== null ? end : undefined));
      guarded(() => log.close());
      end.transcript = agent?.transcript;
    },
  };
}
