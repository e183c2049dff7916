import { format } from 'node:util';
import { usageIn } from '../actors/agents/result.js';
import { type JobEnd, jobEnd } from '../actors/jobs/folder.js';
import { exitOfCheck, FunctionResult } from '../actors/jobs/function-result.js';
import { type Figures, isCutShort, stateNameOf } from '../actors/jobs/kept-state.js';
import { MissingFunction } from '../actors/jobs/missing-function.js';
import type { Duration } from '../engine/plan-object.js';
import type { State } from '../engine/run-logic.js';
import { ownerOf } from '../machines/keys.js';
import type { Disk } from '../persistence/disk.js';
import { memoryDisk } from '../persistence/memory.js';
import { isFunctionCommand, type NamedFunction } from '../plan/functions.js';
import { messageOf } from '../plan/refusal.js';
import { millisecondsIn } from './clock.js';
import { MemoryJobs, type Started } from './memory/jobs.js';
import type { Worktree } from './memory/repository.js';
import type { Timeline } from './memory/timeline.js';
import { playOf, type Role, type Scripts } from './scripts.js';

export interface Order {
  key: string;
  role: Role;
  /** What its script is listed under. */
  name: string;
  command: string;
  task: string | null;
  /** Which play of a list is meant, if not the next. */
  turn?: number;
  worktree: Worktree;
  /** In seconds. */
  timeout: number;
  env?: Record<string, string>;
  prompt?: string;
  packet?: object;
  /** The process that starts it, and that a function dies with. */
  process: { functions: ReadonlyMap<string, NamedFunction>; scripts: Scripts; onActivity(): void };
}

export type Job = Order & Started<JobEnd>;

/** What a job has put out so far. */
export interface Output {
  startedAt: number;
  log: string;
  result?: object;
  /** It was neither called nor scripted. */
  isDefault: boolean;
  cut(how: 'stopped' | 'lost' | 'timeout'): void;
}

/** A function that tries to use its `cwd` fails, and so cannot write to the folder that the test runs in. */
export const noFolder = '/dev/null/ashore-testing';

/** The file that stands for an executor's work, if it has changed no other. */
export const fileOf = (task: string) => `${task}.work`;

const isSame = (a: object, b: object) => JSON.stringify(a) === JSON.stringify(b);

/** Plays each job from its script, or else calls the plan's function. A command with no script succeeds. */
export class ScriptedJobs extends MemoryJobs<Order, JobEnd> {
  readonly outputs = new Map<string, Output>();
  readonly #turns = new Map<string, number>();
  /** The state of each machine that is a job, and the job that last had it. */
  readonly #states = new Map<string, { disk: Disk; job: Job; charged: Figures }>();

  constructor(private readonly timeline: Timeline) {
    super();
  }

  protected prevented(): JobEnd {
    return jobEnd('stopped', { at: this.timeline.now });
  }

  protected admit({ command, process }: Order, job?: Job): void {
    if (!job && isFunctionCommand(command) && !process.functions.has(command)) throw new MissingFunction(command);
  }

  protected interrupt({ key }: Job): void {
    this.outputs.get(key)?.cut('stopped');
  }

  /** A function dies with its process, also where a script plays it. A command goes on. */
  loseFunctions(): void {
    for (const { key, command } of this.running()) if (isFunctionCommand(command)) this.outputs.get(key)?.cut('lost');
  }

  #keepState(job: Job, result: FunctionResult): State | undefined {
    const name = stateNameOf(job.command, job.packet);
    if (name === undefined) return undefined;
    const last = this.#states.get(name);
    const kept = last && isCutShort(last.job.end) ? last : undefined;
    const { usd = 0, tokens = 0 } = usageIn({ data: kept && this.outputs.get(kept.job.key)?.result });
    result.charged = { usd: (kept?.charged.usd ?? 0) + usd, tokens: (kept?.charged.tokens ?? 0) + tokens };
    const state = { disk: kept?.disk ?? memoryDisk(), job, charged: result.charged };
    this.#states.set(name, state);
    return { disk: state.disk, cwd: noFolder };
  }

  #playOf({ role, name, task, turn, process }: Job): unknown {
    const id = JSON.stringify([role, name, task]);
    const next = this.#turns.get(id) ?? 0;
    this.#turns.set(id, next + 1);
    return playOf(process.scripts, role, name, turn ?? next);
  }

  protected begin(job: Job): void {
    const { timeline } = this;
    const { key, role, task, worktree, process } = job;
    const [play, own] = [this.#playOf(job), process.functions.get(job.command)];
    const [stop, over] = [new AbortController(), new AbortController()];
    // A copy, since a function that has been given up may go on.
    const files = { ...worktree.files };
    const end = (how: JobEnd['how'], exit: number | null = null) =>
      job.finish(() => {
        over.abort();
        result.close();
        process.onActivity();
        if (role === 'executor' || role === 'command') worktree.files = { ...files };
        return jobEnd(how, { exit, at: output.startedAt, ms: timeline.now - output.startedAt });
      });
    const output: Output = {
      startedAt: timeline.now,
      log: '',
      isDefault: play === undefined && !own,
      cut(how) {
        end(how);
        stop.abort(new Error(how === 'timeout' ? 'the time limit was reached' : how));
      },
    };
    this.outputs.set(key, output);
    const result = new FunctionResult((data) => {
      output.result = structuredClone(data);
    });
    const log = (...values: unknown[]) => {
      if (!job.end) output.log += `${format(...values)}\n`;
      process.onActivity();
    };
    timeline.sleepUntil(timeline.now + job.timeout * 1000, over.signal).then(
      () => output.cut('timeout'),
      () => {},
    );

    const { signal } = stop;
    const given = {
      cwd: noFolder,
      env: job.env ?? {},
      signal,
      log,
      spend: result.spend,
      prompt: job.prompt ?? '',
      packet: JSON.parse(JSON.stringify(job.packet ?? null)) ?? undefined,
    };
    const sleep = async (duration: Duration) => timeline.sleepUntil(timeline.now + millisecondsIn(duration), signal);
    const perform = async () => {
      if (play instanceof Error) throw play;
      if (typeof play === 'function') return play({ ...given, task, files, sleep });
      return play ?? own?.call(given, () => this.#keepState(job, result));
    };
    const conclude = (value: unknown) => {
      if (job.end) return;
      const exit = role === 'check' ? exitOfCheck(value) : result.take(value);
      const { unchanged, blocked, question } = Object(value);
      const isDone = role === 'executor' && exit === 0 && !(unchanged || blocked || question);
      if (isDone && isSame(files, worktree.files)) files[fileOf(ownerOf(key))] = key;
      end('exited', exit);
    };
    perform()
      .then(conclude)
      .catch((error) => {
        log('%s', messageOf(error));
        end('exited', 1);
      });
  }
}
