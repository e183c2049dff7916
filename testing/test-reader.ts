import type { JobLog } from '../actors/jobs/logs.js';
import { Audience, anyOf } from '../engine/audience.js';
import { format } from '../engine/format.js';
import { type EventOptions, eventStream, type StreamOptions } from '../engine/observe/event-stream.js';
import type { LogChunk } from '../engine/observe/follow.js';
import { JournalCursor } from '../engine/observe/journal-cursor.js';
import { endOfWait } from '../engine/observe/wait.js';
import { withDeparted } from '../engine/read/departed.js';
import type { RunEvent } from '../engine/read/events.js';
import { createReadModel } from '../engine/read/model.js';
import { reportOf } from '../engine/read/report.js';
import type { Report } from '../engine/read/report-schema.js';
import { type Status, statusOf } from '../engine/read/status.js';
import { type Story, storyOf } from '../engine/read/story.js';
import { withOwnTasks } from '../engine/runtime/own-tasks.js';
import { requireOwner, requireTask } from '../engine/unknown-task.js';
import { ownerOf, stepsOf } from '../machines/keys.js';
import { is } from '../machines/tags.js';
import { load } from '../persistence/load.js';
import { withAdded } from '../plan/added.js';
import type { Plan } from '../plan/plan.js';
import { shownAs } from '../plan/waves.js';
import type { TestClock } from './clock.js';
import type { Files } from './memory/git.js';
import { noFolder } from './scripted-jobs.js';
import type { Role } from './scripts.js';
import type { Surroundings } from './surroundings.js';

/** A job that has started. One that was adopted after a crash is still one job. */
export interface TestJob {
  role: Role;
  /** What its script is listed under. */
  name: string;
  task: string | null;
  /** `lost`: it was a function, and died in a crash. */
  state: 'running' | 'succeeded' | 'failed' | 'timeout' | 'stopped' | 'lost';
  prompt: string;
  log: string;
}

const kinds = { executor: 'executor', check: 'check', reviewer: 'review', step: 'step', command: 'setup' } as const;

/** The calls of a test run that only read. They work after a crash too. */
export class TestReader {
  readonly clock: TestClock;
  protected readonly audience = new Audience();
  /** Whether a call of `start` or `drain` is under way. */
  protected isDriving = false;

  constructor(
    protected readonly around: Surroundings,
    /** The plan as this life of the program has it, with no edit. */
    protected readonly bare: Plan,
  ) {
    this.clock = around.clock;
  }

  get name(): string {
    return this.bare.name;
  }

  protected currentPlan(): Plan {
    return withAdded(this.bare, this.around.kept);
  }

  async plan(): Promise<Plan> {
    return this.currentPlan();
  }

  protected stored() {
    if (this.around.view) return this.around.view();
    const records = this.around.plan && load(this.around.disk, format).records.values();
    return createReadModel(records).getSnapshot().context;
  }

  #read(purpose: 'status' | 'report' | 'story') {
    const view = this.stored();
    const plan = purpose === 'status' ? this.currentPlan() : withDeparted(this.currentPlan(), view);
    const circumstances = { isLive: this.isDriving, showsSyncs: purpose === 'story', now: this.clock.now() };
    return { view, plan: withOwnTasks(plan, view), status: statusOf(view, plan, circumstances) };
  }

  async status(): Promise<Status> {
    return this.#read('status').status;
  }

  async why(task: string): Promise<Story> {
    const { view, plan, status } = this.#read('story');
    const owner = requireOwner(plan, task);
    const found = requireTask({ tasks: owner === task ? status.tasks : status.waves }, shownAs(owner));
    return storyOf(
      owner,
      found,
      new JournalCursor(this.around.disk).ofOwner([owner, ...(found.formerly ?? [])], view.seq),
    );
  }

  async report(): Promise<Report> {
    const { view, status } = this.#read('report');
    return reportOf(status, view, new JournalCursor(this.around.disk).upTo(view.seq));
  }

  subscribe(listener: (status: Status) => void): { unsubscribe(): void } {
    return this.audience.statuses.add(listener);
  }

  onEvent(listener: (event: RunEvent) => void): { unsubscribe(): void } {
    return this.audience.events.add(listener);
  }

  onWarning(listener: (warning: string) => void): { unsubscribe(): void } {
    return this.audience.warnings.add(listener);
  }

  events(options: EventOptions = {}): AsyncIterable<RunEvent> {
    const cursor = new JournalCursor(this.around.disk);
    const outlook = async () => {
      const news = this.audience.news.next;
      return this.isDriving ? () => anyOf(news, options.signal) : undefined;
    };
    return eventStream(() => cursor.next(), outlook, options);
  }

  /** Each job's output is one chunk. With `follow`, it comes once the job has ended. */
  async *logs(task: string, { follow, signal }: StreamOptions = {}): AsyncIterable<LogChunk> {
    const owner = requireOwner(this.#read('story').plan, task);
    const { all, outputs } = this.around.jobs;
    const told = new Set<string>();
    while (!signal?.aborted) {
      const news = this.audience.news.next;
      const goesOn = follow && this.isDriving && !is(this.stored().tasks.get(owner), 'finished', 'blocked');
      for (const { key, role, command, end } of all.values()) {
        if (ownerOf(key) !== owner || told.has(key) || (goesOn && !end)) continue;
        told.add(key);
        const { startedAt = 0, log = '' } = outputs.get(key) ?? {};
        const job: JobLog = {
          job: stepsOf(key),
          kind: kinds[role],
          command,
          startedAt,
          log: `${noFolder}/${key}`,
          end,
        };
        yield { job, text: log };
      }
      if (!goesOn) return;
      await anyOf(news, signal);
    }
  }

  /** Waits until the engine has ended, or until the task has finished, is blocked or needs a person. */
  async wait(task?: string): Promise<Status> {
    const isOver = task === undefined ? undefined : endOfWait(requireOwner(this.#read('status').plan, task));
    for (;;) {
      const [news, { status }] = [this.audience.news.next, this.#read('status')];
      if (!this.isDriving || isOver?.(status)) return status;
      await anyOf(news);
    }
  }

  jobs(wanted: Partial<Pick<TestJob, 'role' | 'name' | 'task' | 'state'>> = {}): TestJob[] {
    const { all, outputs } = this.around.jobs;
    const jobs = [...all.values()].map(({ key, role, name, task, end, prompt = '' }): TestJob => {
      const cut = (['timeout', 'stopped', 'lost'] as const).find((how) => how === end?.how);
      const state = !end ? 'running' : (cut ?? (end.exit === 0 ? 'succeeded' : 'failed'));
      return { role, name, task, state, prompt, log: outputs.get(key)?.log ?? '' };
    });
    return jobs.filter((job) => Object.entries(wanted).every(([key, value]) => Reflect.get(job, key) === value));
  }

  #tasksAt(tip: string | undefined): string[] {
    const { git } = this.around;
    const tasks = new Set<string>();
    for (const { task, isRevert } of git
      .history(tip ?? null)
      .toReversed()
      .map((commit) => git.read(commit)))
      if (task !== null) tasks[isRevert ? 'delete' : 'add'](task);
    return [...tasks];
  }

  landed(): string[] {
    return this.#tasksAt(this.around.git.tip);
  }

  delivered(): string[] {
    return this.#tasksAt(this.around.base.commit);
  }

  files(of: 'branch' | 'base' = 'branch'): Files {
    const { git, base } = this.around;
    return git.filesAt((of === 'branch' && git.tip) || base.commit);
  }
}
