import type { LogChunk } from '../../engine/observe/follow.js';

/** How a job ended, in a few words. */
export const endingOf = (job: LogChunk['job']) => howOf(job) + (job.worker ? `, on ${job.worker}` : '');

function howOf({ end }: LogChunk['job']): string {
  if (!end) return 'running';
  if (end.halt) return `stopped by ${end.halt.by}${end.halt.why && `: ${end.halt.why}`}`;
  return end.how === 'exited' ? `exit ${end.exit ?? end.detail}` : end.how;
}
