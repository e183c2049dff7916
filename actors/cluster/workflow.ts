import { ActivityCancellationType, proxyActivities } from '@temporalio/workflow';
import type { Receipt, Ticket } from './protocol.js';

/** One job. Temporal queues it and moves it off a lost worker. All that follows from its end is the machines' affair. */
export function ashoreJob(ticket: Ticket): Promise<Receipt> {
  const { queue, isPinned, isUrgent, heartbeat, longest } = ticket;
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
