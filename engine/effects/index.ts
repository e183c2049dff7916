import { type AnyActorLogic, type AnyEventObject, fromCallback, fromPromise } from 'xstate';
import { deliversEachTask } from '../../machines/delivery/standing.js';
import { type Effects, type InputOf, type OutputOf, present, type Wants } from '../../machines/effects.js';
import { executionOf } from '../../machines/execution.js';
import { ownerOf } from '../../machines/keys.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { repoOf } from '../../plan/repositories.js';
import type { Engine } from '../engine.js';
import { never } from '../runtime/effect-runner.js';
import type { State } from '../runtime/machine-set.js';
import { mergePull, publish } from './delivery.js';
import { awaitTurn, land } from './landing.js';
import { attribute, gather, read, readingsOf } from './review.js';

type Implementations = {
  [Name in keyof Effects]: (input: InputOf<Name>, signal: AbortSignal) => Promise<OutputOf<Name>>;
};

const isDone = (state: State<unknown>) => state.isDone;
const hasRun = (state: State<unknown>) => state.isDone || state.path === 'settling';

/** Lets the caller's own snapshot go to the store first, so that no child's record comes before its parent's. */
async function afterParent(signal: AbortSignal): Promise<void> {
  await null;
  signal.throwIfAborted();
}

function implement(engine: Engine): Implementations {
  const { machines, gate, world, records, scheduler, checkPlanner, agentLimits, deliveries, clock } = engine;
  const outside =
    <Input extends { key: string }, Output>(perform: (input: Input) => Promise<Output>) =>
    (input: Input, signal: AbortSignal) =>
      gate.pass(input, signal, () => perform(input).catch((error) => abandon(input.key, error)));

  /** An effect may throw while its job runs, and its machine would then go on to use that job's worktree. */
  async function abandon(key: string, error: unknown): Promise<never> {
    if (!gate.signal.aborted && !(error instanceof Refusal)) {
      const halt = { kind: 'stop', by: 'the engine', why: messageOf(error) } as const;
      await world.stopJobs(key, halt).catch((failure) => gate.fail(failure));
    }
    throw error;
  }

  /** An engine that is stopping, or whose plan no longer asks for pull requests, leaves the remote alone. */
  const remote =
    <Input extends { key: string }, Output>(perform: (input: Input) => Promise<Output>) =>
    (input: Input, signal: AbortSignal) =>
      engine.halt || !deliversEachTask(engine.plan) ? never() : gate.pass(input, signal, () => perform(input));

  const execute = (input: InputOf<'execute'>) =>
    agentLimits.attend(input, (allowance) => scheduler.warmup.during(world.execute({ ...input, allowance })));

  /** Ends the key's jobs, and waits for the effect that was running them, whose result nobody wants any more. */
  async function stopJobs({ key, halt }: InputOf<'stop'>, signal: AbortSignal): Promise<void> {
    const running = gate.running(key);
    await gate.pass({ key: `${key} stop` }, signal, () => Promise.all([world.stopJobs(key, halt), running]));
  }

  return {
    resolveBase: outside(world.resolveBase),
    readTip: outside(world.readTip),
    rebase: outside((input) =>
      input.isBase ? world.absorb({ ...input, delivered: deliveries.delivered() }) : world.rebase(input),
    ),
    prepare: outside((input) => {
      const { claim, holds } = machines.task.states.get(ownerOf(input.key))?.context ?? {};
      return world.prepare(claim && holds?.workspace === input.workspace ? { ...input, isForPerson: true } : input);
    }),
    execute: outside(execute),
    lend: outside(world.lend),
    capture: outside(world.capture),
    regenerate: outside(world.regenerate),
    inspect: outside(world.inspect),
    assess: outside(world.assess),
    consult: outside((input) =>
      agentLimits.attend(input, (allowance) => scheduler.warmup.during(world.consult({ ...input, allowance }))),
    ),
    gather: outside((input) => gather(engine, input)),
    attribute: outside((input) => attribute(engine, input)),
    chooseChecks: outside(({ key, request }) => checkPlanner.choose(key, request)),

    createBranch: outside(async (input) => {
      await world.createBranch(input);
      if (records.expectedTipIn(input.repo) === undefined) records.setExpectedTip(input.repo, input.commit);
      return undefined;
    }),
    advance: outside(async (input) => {
      const result = await world.advance(input);
      if (result.kind === 'landed')
        records.setExpectedTip(repoOf(engine.plan, ownerOf(input.key)), input.candidate.commit);
      return result;
    }),
    runCheck: outside(async ({ list, index, ...rest }) => {
      const check = records.list(list)?.checks[index];
      if (!check) throw new Error('the stored list of checks is damaged');
      return scheduler.warmup.during(world.runCheck({ ...rest, check }));
    }),

    survey: remote(world.survey),
    propose: remote(world.propose),
    publish: remote((input) => publish(engine, input)),
    mergePull: remote((input) => mergePull(engine, input)),
    withdraw: remote(world.withdraw),
    awaitNews: (input, signal) => deliveries.awaitNews(input, signal),

    schedule() {
      deliveries.wake();
      return engine.runLoop.admitUntilRest();
    },
    clear: async (choice) => agentLimits.clear(choice),
    awaitClearance: (input, signal) => agentLimits.await(input, signal),
    sleep: ({ until }, signal) => gate.sleep(until, signal),
    async awaitBranchFree(input, signal) {
      // Between looks it does not count as activity, so a run with nothing else to do can end and say what it waits for.
      while (await gate.pass(input, signal, () => world.findCheckout(input))) {
        await gate.pause(clock.now() + 1000, signal, engine.lull.signal);
        if (gate.isHurried) await never();
      }
      return undefined;
    },

    async check({ key, ...input }, signal) {
      await afterParent(signal);
      if (engine.fastLane.takes(key, input.request)) return { kind: 'passed', by: null, flaky: [] };
      machines.check.wake(key, { name: key, ...input });
      return present((await machines.check.until(key, isDone)).context.verdict);
    },
    land: (input, signal) => afterParent(signal).then(() => land(engine, input, signal)),
    awaitTurn: (input, signal) => afterParent(signal).then(() => awaitTurn(engine, input, signal)),
    async review({ key, ...input }, signal) {
      await afterParent(signal);
      machines.review.wake(key, { name: key, ...input });
      return present((await machines.review.until(key, isDone)).context.outcome);
    },
    async read(input, signal) {
      await afterParent(signal);
      return read(engine, input);
    },
    async remediate({ key, assignment }, signal) {
      await afterParent(signal);
      machines.remediation.wake(key, { name: key, assignment });
      return present((await machines.remediation.until(key, hasRun)).context.execution);
    },
    async claimAttempt({ remediation, assignment }) {
      const task = machines.task.states.get(assignment.task)?.context;
      const idsOf = (findings: Array<{ id: string }> = []) => findings.map(({ id }) => id).join();
      const isSame =
        task?.start?.commit === assignment.start.commit && idsOf(task.findings) === idsOf(assignment.findings);
      return isSame && task?.remediation === remediation;
    },

    async stop(input, signal) {
      await afterParent(signal);
      const { key, halt } = input;
      if (machines.landing.states.has(key))
        return (await machines.landing.insist(key, { type: 'halt', halt }, isDone))?.context.outcome ?? null;
      if (machines.review.states.has(key)) {
        const review = await machines.review.insist(key, { type: 'halt', halt }, isDone);
        return { kind: 'reviewed', memory: present(review?.context.outcome).memory };
      }
      const readings = readingsOf(engine, key);
      if (readings.length > 0) {
        const ended = await Promise.all(
          readings.map((name) => machines.reading.insist(name, { type: 'halt', halt }, isDone)),
        );
        return { kind: 'read', opinions: ended.flatMap((reading) => reading?.context.opinion ?? []) };
      }
      if (machines.check.states.has(key)) await machines.check.insist(key, { type: 'halt', halt }, isDone);
      else await stopJobs(input, signal);
      return null;
    },
    async stopExecutor({ assignment, ...input }, signal) {
      await afterParent(signal);
      const remediation = await machines.remediation.insist(input.key, { type: 'halt', halt: input.halt }, hasRun);
      if (remediation) return present(remediation.context.execution);
      await stopJobs(input, signal);
      // The job has ended or can no longer start, so this only collects its result, and with it what it spent.
      const collected = gate.pass(input, signal, () => execute({ key: input.key, ...assignment }));
      return collected.catch(() => ({
        ...executionOf({ kind: 'interrupted' }),
        conversation: assignment.conversation,
      }));
    },
  };
}

/** The actors that the engine gives to every machine. */
export function actorsOf(engine: Engine): Record<string, AnyActorLogic> {
  const promised = Object.entries(implement(engine)).map(
    ([name, perform]: [string, (input: never, signal: AbortSignal) => Promise<unknown>]) => [
      name,
      fromPromise<unknown, never>(({ input, signal }) => perform(input, signal)),
    ],
  );
  const acquire = fromCallback<AnyEventObject, Wants>(({ input, sendBack }) =>
    engine.scheduler.request({ wants: input, grant: sendBack }),
  );
  return { ...Object.fromEntries(promised), acquire };
}
