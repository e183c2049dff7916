import {
  ActivityCancellationType,
  CancellationScope,
  defineSignal,
  proxyActivities,
  setHandler,
} from '@temporalio/workflow';
import { beatSignal, type Receipt, type Ticket } from './protocol.js';

/** A cancellation reaches a job only in the answer to a heartbeat, and those are rare. This has its worker send one now. */
function requestBeat(queue: string, { refs, heartbeat }: Ticket): void {
  const { beat } = proxyActivities<{ beat(refs: string): Promise<void> }>({
    taskQueue: queue,
    scheduleToCloseTimeout: heartbeat * 1000,
    retry: { maximumAttempts: 1 },
    allowEagerDispatch: false,
  });
  // If it fails, the next regular heartbeat serves.
  CancellationScope.nonCancellable(() => beat(refs)).catch(() => {});
}

/** One job. Temporal queues it and moves it off a lost worker. All that follows from its end is the machines' affair. */
export function ashoreJob(ticket: Ticket): Promise<Receipt> {
  const { queue, isPinned, isUrgent, heartbeat, longest } = ticket;
  setHandler(defineSignal<[string]>(beatSignal), (own) => requestBeat(own, ticket));
  return proxyActivities<{ perform(ticket: Ticket): Promise<Receipt> }>({
    taskQueue: queue,
    priority: isUrgent ? { priorityKey: 1 } : undefined,
    heartbeatTimeout: heartbeat * 1000,
    startToCloseTimeout: longest * 1000,
    scheduleToStartTimeout: isPinned ? heartbeat * 1000 : undefined,
    retry: { initialInterval: 100, backoffCoefficient: 1, maximumAttempts: isPinned ? 1 : undefined },
    // A job that is stopped still hands in its work.
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    allowEagerDispatch: false,
  }).perform(ticket);
}
