import type { Implementations, InputOf } from '../../machines/effects.js';
import { executionOf } from '../../machines/execution.js';
import { present } from '../../machines/present.js';
import type { RemediationContext } from '../../machines/remediation/context.js';
import type { State } from '../runtime/machine-set.js';
import type { Uses } from '../runtime/runtime.js';
import type { FastLane } from '../schedule/fast-lane.js';
import { readingsOf } from './review.js';

const hasRun = ({ context }: State<RemediationContext>) => context.execution !== null;

/** The effects by which one machine starts another and waits for it, or stops it. */
export function childEffects(
  { machines, effects, world, fastLane }: Uses<'machines' | 'effects' | 'world'> & { fastLane: FastLane },
  execute: (input: InputOf<'execute'>) => ReturnType<Implementations['execute']>,
) {
  /** Ends the key's jobs, and waits for the effect that was running them, whose result nobody wants any more. */
  async function stopJobs({ key, halt }: InputOf<'stop'>, signal: AbortSignal): Promise<void> {
    const running = effects.running(key);
    await effects.run({ key: `${key} stop` }, signal, () => Promise.all([world.stopJobs(key, halt), running]));
  }

  return {
    async check({ key, ...input }) {
      if (fastLane.takes(key, input.request)) return { kind: 'passed', by: null, flaky: [] };
      return present((await machines.check.complete(key, { name: key, ...input })).verdict);
    },
    review: async ({ key, ...input }) =>
      present((await machines.review.complete(key, { name: key, ...input })).outcome),
    async remediate({ key, assignment }) {
      machines.remediation.wake(key, { name: key, assignment });
      return present((await machines.remediation.until(key, hasRun)).context.execution);
    },

    async stop(input, signal) {
      const { key, halt } = input;
      const event = { type: 'halt', halt } as const;
      if (machines.landing.states.has(key)) return (await machines.landing.insist(key, event))?.context.outcome ?? null;
      if (machines.review.states.has(key))
        return {
          kind: 'reviewed',
          memory: present((await machines.review.insist(key, event))?.context.outcome).memory,
        };
      if (machines.steps.states.has(key))
        return { kind: 'stepped', results: (await machines.steps.insist(key, event))?.context.results ?? [] };
      const readings = readingsOf(machines, key).map((name) => machines.reading.insist(name, event));
      if (readings.length > 0)
        return { kind: 'read', opinions: (await Promise.all(readings)).flatMap((each) => each?.context.opinion ?? []) };
      await (machines.check.states.has(key) ? machines.check.insist(key, event) : stopJobs(input, signal));
      return null;
    },
    async stopExecutor({ assignment, ...input }, signal) {
      const remediation = await machines.remediation.insist(input.key, { type: 'halt', halt: input.halt }, hasRun);
      if (remediation) return present(remediation.context.execution);
      await stopJobs(input, signal);
      // The job has ended or can no longer start, so this only collects its result, and with it what it spent.
      const collected = effects.run(input, signal, () => execute({ key: input.key, ...assignment }));
      return collected.catch(() => ({
        ...executionOf({ kind: 'interrupted' }),
        conversation: assignment.conversation,
      }));
    },
  } satisfies Partial<Implementations>;
}
