import {
  ActivityCancellationType,
  CancellationScope,
  defineSignal,
  proxyActivities,
  setHandler,
} from '@temporalio/workflow';
import { beatSignal, type Receipt, type Ticket } from './protocol.js';

/** Makes the worker send a heartbeat now. A cancellation reaches a job only in the reply to one, and they are rare. */
function requestBeat(queue: string, { refs, heartbeat }: Ticket): void {
  const { beat } = proxyActivities<{ beat(refs: string): Promise<void> }>({
    taskQueue: queue,
    scheduleToCloseTimeout: heartbeat * 1000,
    retry: { maximumAttempts: 1 },
    allowEagerDispatch: false,
  });
  // If this fails, the next regular heartbeat brings the cancellation.
  CancellationScope.nonCancellable(() => beat(refs)).catch(() => {});
}

/** The workflow for one job. Temporal only queues it and moves it off a lost worker. The machines decide the rest. */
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
    // A stopped job still pushes its work.
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    allowEagerDispatch: false,
  }).perform(ticket);
}
