import { runName } from '../../machines/keys.js';
import type { Task } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { shownAs } from '../../plan/waves.js';
import type { RunLocation } from '../locate/run-location.js';
import { holderOf, withMovedPaths } from '../past/open-archive.js';
import { withDeparted } from '../read/departed.js';
import { statusOf } from '../read/status.js';
import { type Moment, momentsOf, type Story, storyOf } from '../read/story.js';
import { withOwnTasks } from '../runtime/own-tasks.js';
import { requireOwner, requireTask } from '../unknown-task.js';
import type { ChangedFile } from './changed-files.js';
import type { Diff } from './diff.js';
import type { LogChunk, LogTail } from './follow.js';
import { activityIn } from './job-activity.js';
import { JournalCursor } from './journal-cursor.js';
import type { Masker } from './mask.js';
import { readRun } from './stored-run.js';

export type Read = Awaited<ReturnType<typeof readRun>> & { location: RunLocation };

/** Holds a masker once one has been asked for, so that several reads can share it. */
export interface Secrets {
  masker?: Promise<Masker>;
}

export const readAt = async (location: RunLocation): Promise<Read> => ({ ...(await readRun(location)), location });

/** `status` shows what the plan has now. The report adds the tasks that have left it, and a story the syncs too. */
export function statusFor({ location, view, plan: own, circumstances }: Read, purpose: 'status' | 'report' | 'story') {
  const plan = purpose === 'status' && !location.archive ? own : withDeparted(own, view);
  const showsSyncs = purpose === 'story';
  return { plan, status: statusOf(view, plan, { ...circumstances, showsSyncs, activityOf: activityIn(location) }) };
}

/** Tells of single tasks from one read of a run, so that a watcher need not read a large run again for each. */
export class Details {
  readonly #read: Read;
  readonly #secrets: Secrets;
  #shown: ReturnType<typeof statusFor> | undefined;

  constructor(read: Read, secrets: Secrets = {}) {
    [this.#read, this.#secrets] = [read, secrets];
  }

  masker(): Promise<Masker> {
    this.#secrets.masker ??= import('./mask.js').then(({ maskerOf }) => maskerOf(this.#read.location, this.#read.plan));
    return this.#secrets.masker;
  }

  /** Finds a task or a wave in the run that has its story, which may be an archived one. */
  async #find(task: string) {
    const { location, view } = this.#read;
    const hold = view.entries.get(task)?.hold;
    if (hold) throw new Refusal('state', `${task} has not started: ${hold}.`, 'It has no story yet.');
    const holder = holderOf(location, view, task);
    const details = holder === location ? this : new Details(await readAt(holder));
    details.#shown ??= statusFor(details.#read, 'story');
    const { plan, status } = details.#shown;
    const owner = requireOwner(withOwnTasks(plan, details.#read.view), task);
    const found = requireTask({ tasks: owner === task ? status.tasks : status.waves }, shownAs(owner));
    const ids = [...new Set([...(found.formerly ?? []), owner])];
    return { ...details.#read, plan, owner, ids, found, masker: () => details.masker() };
  }

  /** A task's story, its entry in the plan, and the changes of its machines. Only the story is masked. */
  async past(
    task: string,
    warn?: (warning: string) => void,
  ): Promise<{ story: Story; planned?: Task; moments(): Moment[] }> {
    const { location, view, plan, owner, ids, found, masker } = await this.#find(task);
    const history = new JournalCursor(location, warn).ofOwner(ids, view.seq);
    const story = withMovedPaths(location, { ...storyOf(owner, found, history), archive: location.archive?.id });
    const planned = withOwnTasks(plan, view).tasks.find(({ id }) => id === owner);
    return { story: (await masker())(story), planned, moments: () => [...momentsOf(ids, history)] };
  }

  /** The changes of the run's own machines. */
  ownMoments(): Moment[] {
    const { location, view } = this.#read;
    return [...momentsOf([runName], new JournalCursor(location).ofOwner([runName], view.seq))];
  }

  async #changeOf(task: string) {
    const { location, plan, view, found } = await this.#find(task);
    return { diff: await (await import('./diff.js')).diffOfTask(location, plan, view, task), edits: found.edits };
  }

  async diff(task: string): Promise<Diff> {
    return (await this.#changeOf(task)).diff;
  }

  /** The same diff, with its files. */
  async files(task: string): Promise<Diff & { files: ChangedFile[] }> {
    const { diff, edits } = await this.#changeOf(task);
    return { ...diff, files: (await import('./changed-files.js')).changedFilesIn(diff.diff, edits) };
  }

  /** The last `bytes` of each of a task's last `count` jobs. With no task, those of the run's own checks. */
  async tails(task: string | undefined, bytes: number, count: number): Promise<LogTail[]> {
    const { location, ids } = task === undefined ? { ...this.#read, ids: [runName] } : await this.#find(task);
    return (await import('./follow.js')).tailsOf(location, ids, bytes, count);
  }

  /** All the output of a task's jobs. It goes on for as long as both functions say so. */
  async *logs(task: string, follows = () => false, isRunning = async () => false): AsyncIterable<LogChunk> {
    const found = await this.#find(task);
    const [{ logsOf }, masked] = await Promise.all([import('./follow.js'), found.masker()]);
    // A job's output was masked as it arrived, but its command is stored as the plan has it.
    for await (const chunk of logsOf(found.location, found, follows, isRunning))
      yield { ...chunk, job: masked(chunk.job) };
  }
}
