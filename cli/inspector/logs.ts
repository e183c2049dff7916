import type { LogTail as Tail } from '../../engine/observe/follow.js';
import { plain } from '../text.js';
import { jobHeading } from '../views/events.js';
import { jobEnding } from '../views/phrases.js';
import type { Feed } from './feed.js';
import type { LogTail } from './protocol.js';

const ofTask = { bytes: 50_000, jobs: 20 };
const ofRun = { bytes: 4000, tasks: 50 };

const shown = (task: string, tails: Tail[]) =>
  tails.map(({ job, text, isCut }): LogTail => {
    const kind = job.step ? `step ${job.step}` : job.kind;
    return {
      task,
      job: job.job,
      kind,
      command: job.command,
      ending: jobEnding(job),
      isRunning: !job.end,
      text,
      isCut,
    };
  });

/** The ends of a task's latest jobs. */
export const tailsOfTask = async ({ details }: Feed, task: string) =>
  shown(task, await details.tails(task, ofTask.bytes, ofTask.jobs));

/** The end of the latest job of each task that is at work, and of a check of the run's own that is running. */
export async function tailsOfRun({ details, status }: Feed): Promise<LogTail[]> {
  const tails: LogTail[] = [];
  const working = [...status.tasks, ...status.waves].filter(({ state, waiting, activity }) =>
    activity ? true : !waiting && ['allocating', 'executing', 'accepting'].includes(state),
  );
  for (const { id } of working.slice(0, ofRun.tasks)) tails.push(...shown(id, await details.tails(id, ofRun.bytes, 1)));
  return [...tails, ...shown('', await details.tails(undefined, ofRun.bytes, 1)).filter(({ isRunning }) => isRunning)];
}

/** All the output of a task's jobs so far, as plain text. */
export async function* wholeLog({ details }: Feed, task: string): AsyncIterable<string> {
  let current: string | undefined;
  for await (const { job, text } of details.logs(task)) {
    if (job.log !== current) yield `${current ? '\n' : ''}${jobHeading(job)}\n`;
    current = job.log;
    yield plain(text);
  }
}
