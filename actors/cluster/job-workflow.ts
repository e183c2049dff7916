import { setTimeout as sleep } from 'node:timers/promises';
import { present } from '../../machines/present.js';
import type { Dispatch } from './dispatch.js';
import { beatSignal, queueOf, type Receipt, workflowType } from './protocol.js';
import type { Server } from './temporal.js';

export type WorkflowState =
  | { kind: 'unknown' }
  /** No worker has the job: none has taken it yet, or its worker was lost or has finished. */
  | { kind: 'queued' }
  | { kind: 'taken'; worker: string; attempt: number; sealed: Uint8Array | undefined }
  | { kind: 'closed' };

const started = 2;
const cancelRequested = 3;

/** One job's workflow on the Temporal server. Each call is safe to repeat, and gives up after a few seconds. */
export class JobWorkflow {
  readonly #handle;

  constructor(
    private readonly server: Server,
    private readonly dispatch: Dispatch,
    private readonly signal: AbortSignal,
  ) {
    this.#handle = server.client.workflow.getHandle(dispatch.workflowId);
  }

  /** Returns undefined if the workflow does not exist, or is closed and the call needs it open. */
  async #call<Result>(call: () => Promise<Result>): Promise<Result | undefined> {
    const { connection, sdk } = this.server;
    return connection
      .withDeadline(Date.now() + 10_000, call)
      .catch((error) => (error instanceof sdk.WorkflowNotFoundError ? undefined : Promise.reject(error)));
  }

  async submit(): Promise<void> {
    const { workflowId, ticket } = this.dispatch;
    await this.#call(() =>
      this.server.client.workflow.start(workflowType, {
        workflowId,
        args: [ticket],
        taskQueue: queueOf(),
        workflowIdConflictPolicy: 'USE_EXISTING',
        workflowIdReusePolicy: 'REJECT_DUPLICATE',
        workflowTaskTimeout: Math.min(ticket.heartbeat, 10) * 1000,
      }),
    ).catch((error) => {
      if (!(error instanceof this.server.sdk.WorkflowExecutionAlreadyStartedError)) throw error;
    });
  }

  async state(): Promise<WorkflowState> {
    const description = await this.#call(() => this.#handle.describe());
    if (!description) return { kind: 'unknown' };
    if (description.status.name !== 'RUNNING') return { kind: 'closed' };
    const activity = description.raw.pendingActivities?.find(({ activityType }) => activityType?.name === 'perform');
    if (!activity || (activity.state !== started && activity.state !== cancelRequested)) return { kind: 'queued' };
    const sealed = activity.heartbeatDetails?.payloads?.[0]?.data ?? undefined;
    return { kind: 'taken', worker: activity.lastWorkerIdentity ?? '', attempt: activity.attempt ?? 1, sealed };
  }

  /** Resolves when the workflow closes, or a second after the request fails. */
  async closing(): Promise<void> {
    const { connection, sdk } = this.server;
    await connection
      .withAbortSignal(this.signal, () => this.#handle.result())
      .catch((error) => error instanceof sdk.WorkflowFailedError || sleep(1000, undefined, { ref: false }));
  }

  async cancel(): Promise<void> {
    await this.#call(() => this.#handle.cancel());
  }

  async requestBeat(queue: string): Promise<void> {
    await this.#call(() => this.#handle.signal(beatSignal, queue));
  }

  /** Unlike a cancellation, this needs no worker. */
  async terminate(why: string): Promise<void> {
    await this.#call(() => this.#handle.terminate(why));
  }

  /** Returns the result of the attempt that the server accepted, even if the workflow was ended just after it. */
  async receipt(): Promise<Receipt | undefined> {
    const history = await this.#call(() => this.#handle.fetchHistory());
    const events = history?.events ?? [];
    const job = events.find((event) => event.activityTaskScheduledEventAttributes?.activityType?.name === 'perform');
    const result = events
      .map((event) => event.activityTaskCompletedEventAttributes)
      .find((completed) => completed && String(completed.scheduledEventId) === String(job?.eventId))?.result;
    if (result) return this.server.sdk.defaultPayloadConverter.fromPayload(present(result.payloads?.[0]));
    const last = events.at(-1);
    return last?.workflowExecutionTerminatedEventAttributes || last?.workflowExecutionCanceledEventAttributes
      ? { kind: 'fault', message: 'its workflow was ended on the Temporal server' }
      : undefined;
  }
}
