import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import { queueOf, type Ticket } from '../protocol.js';
import { settingsFor } from '../temporal.js';
import { workflowBundleIn } from './bundle.js';
import { type Activity, JobHost, type JobHostOptions } from './job-host.js';
import { Seats } from './seats.js';

interface ServeOptions extends Omit<JobHostOptions, 'queue'> {
  temporal: string;
  jobs: number;
  signal: AbortSignal;
  onReady(): void;
}

function currentActivity(): Activity {
  const context = Context.current();
  return {
    attempt: context.info.attempt,
    signal: context.cancellationSignal,
    isStale: () => Boolean(context.cancellationDetails?.notFound || context.cancellationDetails?.timedOut),
    beat: (sealed) => context.heartbeat(sealed),
  };
}

const fixed = (numSlots: number) => ({ type: 'fixed-size', numSlots }) as const;

/** Takes jobs until the signal aborts. Running jobs are then stopped, and push their work so far. */
export async function serve(options: ServeOptions): Promise<void> {
  const { name, labels, signal, say } = options;
  const logger = new DefaultLogger('ERROR', ({ message }) => {
    // At shutdown, Temporal logs the aborted wait for a seat as an error.
    if (!signal.aborted || !message.includes('reserveSlot')) say(`Temporal: ${message}`);
  });
  Runtime.install({
    logger,
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  });
  const workflowBundle = await workflowBundleIn(join(options.home, '../../.workflows'), logger);
  const settings = await settingsFor('worker', { temporal: options.temporal });
  const connection = await NativeConnection.connect(settings.connection);

  // Workspaces are kept for a list only in memory, so a restarted worker needs a new queue.
  const queue = `ashore-at-${randomUUID()}`;
  const seats = new Seats(options.jobs);
  const jobHost = new JobHost({ ...options, queue }, seats);
  const common = {
    connection,
    namespace: settings.namespace,
    identity: name,
    maxConcurrentActivityTaskPolls: 1,
    // The job host spaces heartbeats itself, so Temporal must not delay them.
    maxHeartbeatThrottleInterval: 500,
  };
  const shared = (label?: string): WorkerOptions => {
    const door = seats.door();
    const perform = async (ticket: Ticket) => {
      door.arrived();
      if (!seats.takeIfFree()) throw ApplicationFailure.retryable(`${name} has no free seat`);
      return jobHost.perform(ticket, currentActivity(), true);
    };
    const tuner = {
      activityTaskSlotSupplier: door.supplier,
      workflowTaskSlotSupplier: fixed(8),
      localActivityTaskSlotSupplier: fixed(1),
      nexusTaskSlotSupplier: fixed(1),
    };
    return { ...common, taskQueue: queueOf(label), activities: { perform }, tuner };
  };
  const performPinned = (ticket: Ticket) => jobHost.perform(ticket, currentActivity(), false);
  const pinned = { perform: performPinned, beat: async (refs: string) => jobHost.beatFor(refs) };

  const queues: WorkerOptions[] = [
    // With no cache, no workflow waits for the one worker that had it last.
    { ...shared(), workflowBundle, maxCachedWorkflows: 0, maxConcurrentWorkflowTaskPolls: 2 },
    ...labels.map(shared),
    { ...common, taskQueue: queue, activities: pinned, maxConcurrentActivityTaskExecutions: 1000 },
  ];
  const workers = await Promise.all(queues.map((each) => Worker.create(each)));
  const running = workers.map((worker) => worker.run());
  const shutDown = () => {
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
  };
  signal.addEventListener('abort', shutDown);
  if (signal.aborted) shutDown();
  else options.onReady();
  try {
    await Promise.all(running);
  } finally {
    shutDown();
    await Promise.allSettled(running);
    await connection.close();
  }
}
