import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../plan/refusal.js';
import { digest } from '../../names.js';
import type { RepoContext } from '../../repo-context.js';
import { type Order, type Outcome, type Progress, protocolVersion, type Receipt, type Ticket } from '../protocol.js';
import { findOutcome, push } from '../remote.js';
import { seal } from '../seal.js';
import { Clone, type ContextFor } from './clone.js';
import { Heartbeat } from './heartbeat.js';
import { JobAttempt } from './job-attempt.js';
import type { Seats } from './seats.js';

export interface JobHostOptions {
  name: string;
  labels: string[];
  /** The queue that only this worker serves. */
  queue: string;
  home: string;
  /** A folder with what `copy` and `link` name. */
  files?: string;
  contextFor: ContextFor;
  say(line: string): void;
}

/** The Temporal activity that runs one job attempt. */
export interface Activity {
  attempt: number;
  /** Aborts when the job is to end early. */
  signal: AbortSignal;
  /** The server has given up on this attempt, and would reject its result. */
  isStale(): boolean;
  beat(sealed?: Uint8Array): void;
}

/** Seconds between retries of a push. Paid work is worth waiting out an outage of the remote. */
const pushPauses = [1, 2, 5, 10, 20, 30, 60, 60, 60];

const withoutLogins = (text: string) => text.replace(/(?<=:\/\/)[^/\s]*@/g, '');

interface HostedJob {
  ticket: Ticket;
  activity: Activity;
  hasSeat: boolean;
  holdsSeatFor?: string;
  order?: Order;
  attempt?: JobAttempt;
  note?: string;
}

/** Runs a worker's jobs. `serve.ts` connects it to Temporal. */
export class JobHost {
  readonly #jobs = new Set<HostedJob>();
  readonly #clones = new Map<string, Promise<Clone>>();
  /** Maps the id of each resumable conversation on this worker to its folder. */
  readonly #conversations = new Map<string, string>();

  constructor(
    private readonly options: JobHostOptions,
    private readonly seats: Seats,
  ) {}

  /** `hasSeat` is true for a job from a shared queue, whose seat is already taken. */
  async perform(ticket: Ticket, activity: Activity, hasSeat: boolean): Promise<Receipt> {
    const { name, say } = this.options;
    const job: HostedJob = { ticket, activity, hasSeat };
    const heartbeat = new Heartbeat(ticket.heartbeat, performance.now());
    const beating = setInterval(() => {
      const progress = this.#progressOf(job);
      if (heartbeat.isDue(performance.now(), progress, job.order?.call?.allowance)) this.#beat(job, progress);
    }, 500);
    this.#jobs.add(job);
    try {
      if (ticket.version !== protocolVersion) throw new Error("its ashore does not match the coordinator's");
      return await this.#host(job);
    } catch (error) {
      const cause = withoutLogins(messageOf(error));
      const what = activity.isStale() ? 'is dropped: the server has given up on this try' : `could not run: ${cause}`;
      say(`${job.order?.key ?? 'A job'} ${what}`);
      if (activity.signal.aborted) return { kind: 'gone' };
      return { kind: 'fault', message: `on ${name}, ${cause}` };
    } finally {
      await job.attempt?.remove().catch((error) => say(messageOf(error)));
      clearInterval(beating);
      this.#jobs.delete(job);
      if (job.hasSeat) this.seats.leave(job.holdsSeatFor);
    }
  }

  /** Sends a job's heartbeat at once, so that the reply tells it of its cancellation. */
  beatFor(refs: string): void {
    for (const job of this.#jobs) if (job.ticket.refs === refs) this.#beat(job, this.#progressOf(job));
  }

  #beat({ activity, order }: HostedJob, progress: Progress | undefined): void {
    activity.beat(order && progress && seal(order.seal, progress));
  }

  /** Returns undefined until the order has arrived, since the order holds the encryption key. */
  #progressOf({ activity, order, attempt, note }: HostedJob): Progress | undefined {
    const { labels, queue, say } = this.options;
    const least = { tail: '', bytes: 0, attempt: activity.attempt, labels, queue };
    try {
      return order && { ...least, ...attempt?.progress(), ...(note && { note }) };
    } catch (error) {
      say(`The progress of ${order?.key} cannot be read: ${messageOf(error)}`);
      return undefined;
    }
  }

  #cloneFor(ticket: Ticket): Promise<Clone> {
    const { home, contextFor, files } = this.options;
    const clone = this.#clones.get(ticket.remote) ?? Clone.open(home, ticket, contextFor, files);
    this.#clones.set(ticket.remote, clone);
    clone.catch(() => this.#clones.delete(ticket.remote));
    return clone;
  }

  async #host(job: HostedJob): Promise<Receipt> {
    const { ticket, activity } = job;
    const clone = await this.#cloneFor(ticket);
    // The worker before may have been lost after it had pushed its outcome.
    const earlier = activity.attempt > 1 && (await findOutcome(clone.git, ticket));
    if (earlier) return earlier;
    const order = await clone.orderOf(ticket);
    job.order = order;
    const list = `${order.run} ${order.workspace}`;
    job.note = 'waiting for a seat';
    if (!job.hasSeat) await this.seats.takeFor(list, activity.signal);
    Object.assign(job, { hasSeat: true, note: undefined });
    const ctx = this.options.contextFor(clone.git.repository, order.recipe);
    activity.signal.throwIfAborted();

    const resumeDir = this.#conversations.get(order.call?.resume ?? '');
    this.#conversations.delete(order.call?.resume ?? '');
    const workspace = ticket.isPinned
      ? clone.pool.takeAfter(list, order.follows)
      : clone.pool.take(list, order.workspace.startsWith('work') ? 'work' : 'check', resumeDir);
    if (workspace === undefined) return { kind: 'gone' };
    try {
      const warnings: Outcome['warnings'] = {};
      // Services run from one check to the next, so they cannot be kept with either's attempt.
      const serviceKey = `${digest([ticket.remote, workspace])}/1`;
      const ownContext = { ...ctx, warn: this.#warnInto(warnings), terms: order.terms, serviceKey };
      const attempt = new JobAttempt(ownContext, order, ticket.order, workspace, resumeDir);
      job.attempt = attempt;
      const { commit, ...ran } = await this.#run(attempt, order, job);
      const ref = `${ticket.refs}/${activity.attempt}-${attempt.id}`;
      const outcome = await attempt.pack({ ...ran, attempt: activity.attempt, warnings }, commit);
      await this.#pushResult(ctx, `${outcome}:${ref}`, job);

      const { transcript, host, exit, how } = ran.end;
      if (transcript?.conversation && host) this.#conversations.set(transcript.conversation, host.cwd);
      if (order.list?.isLast === false) clone.pool.keep(list, workspace, attempt.id);
      if (order.list?.isLast === false && exit === 0) job.holdsSeatFor = list;
      this.options.say(`${order.key} ended: ${how === 'exited' ? `exit ${exit}` : how}`);
      return { kind: 'ran', ref, outcome };
    } finally {
      clone.pool.release(workspace);
    }
  }

  /** Reports a missing `copy` or `link` file to the run. Other warnings are only printed on the worker. */
  #warnInto(warnings: Outcome['warnings']): RepoContext['warn'] {
    const { name, say } = this.options;
    return (about, message) => {
      const [, key, path] = /^(copy|link) (.*)$/s.exec(about) ?? [];
      const lack = `"${key}" names ${path}, which the worker ${name} lacks. Give it a folder that has it: --files <dir>`;
      if (key) warnings[about] = message && lack;
      if (message) say(key ? lack : message);
    };
  }

  async #run(attempt: JobAttempt, order: Order, { ticket, activity }: HostedJob): ReturnType<JobAttempt['run']> {
    const { name, queue, say } = this.options;
    const halt = { kind: 'stop', by: `the worker ${name}`, why: 'it is shutting down' } as const;
    const stop = () => attempt.stop(halt).catch((error) => say(messageOf(error)));
    say(`${order.key} began`);
    activity.signal.addEventListener('abort', stop);
    return attempt
      .run(ticket.isPinned, { name, queue })
      .finally(() => activity.signal.removeEventListener('abort', stop));
  }

  async #pushResult({ git }: RepoContext, refspec: string, job: HostedJob): Promise<void> {
    for (let tries = 0; ; tries++) {
      if (job.activity.isStale()) throw new Error('the server has given up on this try');
      try {
        return await push(git, job.ticket.remote, [refspec]);
      } catch (error) {
        const pause = pushPauses[tries];
        if (pause === undefined || (job.activity.signal.aborted && tries > 1)) throw error;
        job.note = `trying again to hand in its work: ${withoutLogins(messageOf(error))}`;
        await sleep(pause * 1000);
      }
    }
  }
}
