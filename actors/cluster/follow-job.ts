import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../../plan/refusal.js';
import { replaceJson } from '../files.js';
import { type JobEnd, jobEnd, jobFiles, readStop } from '../jobs/folder.js';
import { awakeTime } from '../jobs/supervisor/awake-time.js';
import type { RepoContext } from '../repo-context.js';
import type { Dispatch } from './dispatch.js';
import { JobWorkflow, type WorkflowState } from './job-workflow.js';
import type { Membership } from './membership.js';
import { Mirror } from './mirror.js';
import type { Receipt } from './protocol.js';
import { fetch, findOutcome, refsUnder } from './remote.js';
import { unseal } from './seal.js';
import { causeOf, type Server } from './temporal.js';
import type { ClusterWarnings } from './warnings.js';

const maxPollsPerSecond = 40;
/** How long, in ms, a stop waits for a server or remote that does not answer. */
const patience = 15_000;

interface Coordinator {
  ctx: RepoContext;
  membership: Membership;
  server: Server;
  warnings: ClusterWarnings;
  closed: AbortSignal;
  jobsFollowed(): number;
  /** Collects the remote refs that can be deleted once the job's end is recorded. */
  obsoleteRefs: string[];
}

/** Follows one cluster job to its end, whichever coordinator submitted it. */
export class JobFollower {
  readonly #ended = new AbortController();
  readonly #signal: AbortSignal;
  readonly #workflow: JobWorkflow;
  readonly #mirror: Mirror;
  #closing: Promise<void> | undefined;
  #queuedSince = awakeTime();
  #cancelledAt: number | undefined;
  /** The private queue of the worker that has the job, and the queue that was last asked for a heartbeat. */
  #queue: string | undefined;
  #signalled: string | undefined;

  constructor(
    private readonly coordinator: Coordinator,
    private readonly folder: string,
    private readonly dispatch: Dispatch,
  ) {
    this.#signal = AbortSignal.any([coordinator.closed, this.#ended.signal]);
    this.#workflow = new JobWorkflow(coordinator.server, dispatch, this.#signal);
    this.#mirror = new Mirror(folder);
  }

  async end(): Promise<JobEnd> {
    const { closed, warnings, membership } = this.coordinator;
    let answeredAt = awakeTime();
    try {
      for (;;) {
        try {
          const end = await this.#poll();
          if (end) return end;
          answeredAt = awakeTime();
          this.#closing ??= this.#workflow.closing().finally(() => {
            this.#closing = undefined;
          });
        } catch (error) {
          closed.throwIfAborted();
          const isOverdue = awakeTime() - answeredAt > patience;
          if (isOverdue && membership.hasLeft) return this.#collect(undefined).catch(() => this.#endWithoutResult());
          if (isOverdue && readStop(this.folder)) throw unreachable(membership, error);
          this.#mirror.update({ note: 'waiting for the cluster' });
          warnings.set(this.folder, `The run waits for its cluster, and keeps trying: ${causeOf(error)}`);
        }
        await this.#pause();
        closed.throwIfAborted();
      }
    } finally {
      this.#ended.abort();
      if (!closed.aborted) warnings.set(this.folder, undefined);
    }
  }

  /** Waits longer the more jobs there are, which delays only their progress: an end or a stop cuts the wait short. */
  async #pause(): Promise<void> {
    for (let seconds = this.coordinator.jobsFollowed() / maxPollsPerSecond; seconds > 0; seconds--) {
      const second = sleep(1000, true, { signal: this.#signal }).catch(() => false);
      if (!(await Promise.race([second, this.#closing ?? second])) || readStop(this.folder)) return;
    }
  }

  #endWithoutResult(): JobEnd {
    const halt = readStop(this.folder);
    return jobEnd(halt ? 'stopped' : 'lost', { halt });
  }

  async #poll(): Promise<JobEnd | undefined> {
    const { dispatch, folder } = this;
    const { hasLeft } = this.coordinator.membership;
    const isStopped = readStop(folder) !== undefined;
    if (!dispatch.isSubmitted && !isStopped && !hasLeft) {
      await this.#workflow.submit();
      dispatch.isSubmitted = true;
      replaceJson(jobFiles(folder).dispatch, dispatch);
      return undefined;
    }

    const state = await this.#workflow.state();
    this.coordinator.closed.throwIfAborted();
    if (state.kind === 'unknown') return dispatch.isSubmitted ? this.#collect(undefined) : this.#endWithoutResult();
    if (state.kind === 'closed') return this.#collect(await this.#workflow.receipt());
    this.#show(state);
    if (state.kind === 'queued' ? isStopped || hasLeft : this.#ignoresCancel()) {
      await this.#workflow.terminate('ashore stopped the job');
      return this.#collect(await this.#workflow.receipt(), true);
    }
    if (isStopped && this.#cancelledAt === undefined) {
      await this.#workflow.cancel();
      this.#cancelledAt = awakeTime();
    }
    if (isStopped && this.#queue !== undefined && this.#queue !== this.#signalled) {
      await this.#workflow.requestBeat(this.#queue);
      this.#signalled = this.#queue;
    }
    return undefined;
  }

  /** Detects a live worker that cannot push its result. A lost worker is noticed sooner. */
  #ignoresCancel(): boolean {
    const most = (this.dispatch.ticket.heartbeat + 60) * 1000;
    return this.#cancelledAt !== undefined && awakeTime() - this.#cancelledAt > most;
  }

  #show(state: Extract<WorkflowState, { kind: 'queued' | 'taken' }>): void {
    const { warnings, membership } = this.coordinator;
    const { label } = this.dispatch;
    if (state.kind === 'queued') {
      const worker = label === undefined ? 'worker' : `worker with the label ${label}`;
      const command = `ashore worker --temporal ${membership.temporal}${label === undefined ? '' : ` --label ${label}`}`;
      const lack = `The run waits for a ${worker}, and none is taking jobs. Start one: ${command}`;
      this.#mirror.update({ worker: undefined, note: `waiting for a ${worker}` });
      warnings.set(this.folder, warnings.lacksWorker(label, this.#queuedSince) ? lack : undefined);
      return;
    }
    const progress = state.sealed && unseal(membership.seal, state.sealed);
    // Temporal keeps the previous attempt's heartbeat until the new attempt sends one.
    if (progress?.attempt === state.attempt) this.#mirror.applyProgress(state.worker, progress);
    else this.#mirror.update({ worker: state.worker, note: 'fetching' });
    this.#queue = progress?.queue;
    this.#queuedSince = awakeTime();
    warnings.sawWorker(progress?.labels ?? []);
    warnings.set(this.folder, undefined);
  }

  /** Temporal may have forgotten the job, or never heard of its end. The remote then still has its outcome. */
  async #collect(told: Receipt | undefined, isWithdrawn = false): Promise<JobEnd> {
    const { ctx, obsoleteRefs, warnings } = this.coordinator;
    const { ticket, work, label } = this.dispatch;
    // A remote that is down must not hold up a stop, or the report of a fault.
    const unlessNeeded = (error: unknown) =>
      told || isWithdrawn || readStop(this.folder) ? undefined : Promise.reject(error);
    const receipt = told?.kind === 'ran' ? told : ((await findOutcome(ctx.git, ticket).catch(unlessNeeded)) ?? told);
    if (receipt?.kind === 'fault' && !isWithdrawn && !readStop(this.folder))
      return jobEnd('fault', { detail: receipt.message });
    if (receipt?.kind !== 'ran') return this.#endWithoutResult();

    warnings.sawWorker(label === undefined ? [] : [label]);
    try {
      await fetch(ctx.git, ticket.remote, receipt.ref, [`--negotiation-tip=${work.commit}`]);
    } catch (error) {
      if ((await refsUnder(ctx.git, ticket.remote, ticket.refs)).includes(receipt.ref)) throw error;
      return jobEnd('fault', { detail: `its result, ${receipt.ref}, was deleted from the remote` });
    }
    this.coordinator.closed.throwIfAborted();
    const end = await this.#mirror.accept(ctx, this.dispatch, receipt.outcome);
    obsoleteRefs.push(`${ticket.refs}/order`, receipt.ref);
    return end;
  }
}

const unreachable = ({ temporal }: Membership, error: unknown) =>
  new Refusal(
    'environment',
    `A job on the cluster at ${temporal} cannot be stopped yet: ${causeOf(error)}`,
    'Nothing is lost. Give the command again when it is back. To give up its jobs and go on here: ashore run --local',
  );
