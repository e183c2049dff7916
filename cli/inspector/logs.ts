import { logsOf, tailsOf } from '../../engine/observe/follow.js';
import { runName } from '../../machines/keys.js';
import { plain } from '../text.js';
import { jobHeading } from '../views/events.js';
import { jobEnding } from '../views/phrases.js';
import type { Feed } from './feed.js';
import type { LogTail } from './protocol.js';

const ofTask = { bytes: 50_000, jobs: 20 };
const ofRun = { bytes: 4000, tasks: 50 };

const shown = (task: string, tails: ReturnType<typeof tailsOf>) =>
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
export async function tailsOfTask({ reader }: Feed, task: string): Promise<LogTail[]> {
  const { location, ids } = await reader.find(task);
  return shown(task, tailsOf(location, ids, ofTask.bytes, ofTask.jobs));
}

/** The end of the latest job of each task that is at work, and of the run's own checks. */
export async function tailsOfRun({ reader, status }: Feed): Promise<LogTail[]> {
  const tails: LogTail[] = [];
  const working = [...status.tasks, ...status.waves].filter(({ state, waiting, activity }) =>
    activity ? true : !waiting && ['allocating', 'executing', 'accepting'].includes(state),
  );
  for (const { id } of working.slice(0, ofRun.tasks)) {
    const { location, ids } = await reader.find(id);
    tails.push(...shown(id, tailsOf(location, ids, ofRun.bytes, 1)));
  }
  return [
    ...tails,
    ...shown('', tailsOf(reader.read.location, [runName], ofRun.bytes, 1)).filter(({ isRunning }) => isRunning),
  ];
}

/** All the output of a task's jobs so far, as plain text. */
export async function wholeLog({ reader, masked }: Feed, task: string): Promise<AsyncIterable<string>> {
  const found = await reader.find(task);
  return (async function* () {
    let current: string | undefined;
    for await (const { job, text } of logsOf(
      found.location,
      found,
      () => false,
      async () => false,
    )) {
      if (job.log !== current) yield `${current ? '\n' : ''}${jobHeading(masked(job))}\n`;
      current = job.log;
      yield plain(text);
    }
  })();
}
