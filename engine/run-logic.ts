import type { AnyActorLogic, AnyStateMachine } from 'xstate';
import type { FunctionJob } from '../actors/jobs/function-job.js';
import type { KeptState } from '../actors/jobs/kept-state.js';
import { type Disk, folderDisk } from '../persistence/disk.js';
import { type Callable, isMachine, type NamedFunction } from '../plan/functions.js';

/** Runs XState logic to its output. The signal stops it. */
export async function outputOf(logic: AnyActorLogic, input: unknown, signal: AbortSignal): Promise<unknown> {
  const { createActor, toPromise } = await import('xstate');
  signal.throwIfAborted();
  const actor = createActor(logic, { input });
  const stop = () => actor.stop();
  signal.addEventListener('abort', stop);
  const output = toPromise(actor).finally(() => signal.removeEventListener('abort', stop));
  actor.start();
  const given = await output;
  signal.throwIfAborted();
  return given;
}

/** Where a job's machine is stored. A run in memory has no folder. */
export type State = KeptState | { disk: Disk; cwd: string };

/** Runs a machine to its output, from the state in which an earlier job left it. */
async function outputOfKept(machine: AnyStateMachine, job: FunctionJob, state: State): Promise<unknown> {
  const [{ toPromise }, { openDurable }] = await Promise.all([import('xstate'), import('../persistence/index.js')]);
  // The job's claim already keeps others from the folder.
  const durable = await openDurable('disk' in state ? state.disk : folderDisk(state.folder));
  // The machine is stored before its actors hear of a stop, or it would take their ending for a failure.
  const stopped = new AbortController();
  const stop = () => durable.close().then(() => stopped.abort(job.signal.reason), stopped.abort.bind(stopped));
  job.signal.addEventListener('abort', stop);
  try {
    job.signal.throwIfAborted();
    const input = { ...job, cwd: state.cwd, signal: stopped.signal };
    const live = Object.fromEntries(
      Object.entries(input).filter(([name, value]) => typeof value === 'function' || ['env', 'signal'].includes(name)),
    );
    const output = await toPromise(durable.start(machine, { id: 'machine', input, live: Object(live) }));
    job.signal.throwIfAborted();
    return output;
  } finally {
    job.signal.removeEventListener('abort', stop);
    await durable.close();
  }
}

function wrap(given: Callable): NamedFunction['call'] {
  if (typeof given === 'function') return (job: never) => given(job);
  return (job: FunctionJob, keepState: () => State | undefined) => {
    if (!isMachine(given)) return outputOf(given, job, job.signal);
    const state = keepState();
    return state ? outputOfKept(given, job, state) : outputOf(given, job, job.signal);
  };
}

const calls = new WeakMap<Callable, NamedFunction['call']>();

/** What runs a function or logic as a job. It is the same each time, since its identity stands for the code's version. */
function callOf(given: Callable): NamedFunction['call'] {
  const call = calls.get(given) ?? wrap(given);
  calls.set(given, call);
  return call;
}

export const callsOf = (given: ReadonlyMap<string, { call: Callable; isCheck: boolean }>): Map<string, NamedFunction> =>
  new Map([...given].map(([name, { call, isCheck }]) => [name, { call: callOf(call), isCheck }]));
