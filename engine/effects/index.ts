import { type AnyActorLogic, type AnyEventObject, fromCallback, fromPromise } from 'xstate';
import type { Wants } from '../../machines/acquire.js';
import type { OfRun, Whole } from '../../machines/delivery/context.js';
import { deliversEachTask } from '../../machines/delivery/standing.js';
import type { Implementations, InputOf } from '../../machines/effects.js';
import { finishName, type Keyed, ownerOf } from '../../machines/keys.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import type { AgentLimits } from '../budget/agent-limits.js';
import type { Finisher } from '../delivery/finisher.js';
import type { FollowUps } from '../delivery/follow-ups.js';
import type { TaskDeliveries } from '../delivery/task-deliveries.js';
import type { Actors } from '../embedding.js';
import { never } from '../runtime/effect-runner.js';
import type { Runtime } from '../runtime/runtime.js';
import type { CheckPlanner } from '../schedule/check-planner.js';
import type { FastLane } from '../schedule/fast-lane.js';
import type { RunLoop } from '../schedule/run-loop.js';
import type { Scheduler } from '../schedule/scheduler.js';
import type { Issues } from '../source/issues.js';
import { childEffects } from './children.js';
import { attend, mergePull, propose, publish, reply } from './delivery.js';
import { awaitTurn, land } from './landing.js';
import { withReplacements } from './replacements.js';
import { awaitReverts } from './reverts.js';
import { attribute, gather, read } from './review.js';
import { runStep, runSteps } from './steps.js';

interface Providers extends Omit<Runtime, 'store'> {
  scheduler: Scheduler;
  runLoop: RunLoop;
  checkPlanner: CheckPlanner;
  fastLane: FastLane;
  agentLimits: AgentLimits;
  deliveries: TaskDeliveries;
  followUps: FollowUps;
  issues: Issues;
  finisher: Finisher;
}

type Perform<Input, Output> = (input: Input, signal: AbortSignal) => Promise<Output>;

/** For an effect that starts a machine. The caller's snapshot goes to the store first, so no child's record precedes it. */
const afterParent =
  <Input, Output>(perform: Perform<Input, Output>): Perform<Input, Output> =>
  async (input, signal) => {
    await null;
    signal.throwIfAborted();
    return perform(input, signal);
  };

/** Says who performs each effect that a machine can call for. */
function implement(parts: Providers): Implementations {
  const { config, machines, effects, lifecycle, world, records, clock, scheduler, agentLimits, deliveries, finisher } =
    parts;

  /** An effect may throw while its job runs, and its machine would then go on to use that job's worktree. */
  async function abandon(key: string, error: unknown): Promise<never> {
    if (!lifecycle.is('ended') && !(error instanceof Refusal))
      await world.stopJobs(key, { kind: 'stop', by: 'the engine', why: messageOf(error) }).catch(lifecycle.fail);
    throw error;
  }

  /** For an effect on git or on processes. */
  const outside =
    <Input extends Keyed, Output>(perform: (input: Input) => Promise<Output>): Perform<Input, Output> =>
    (input, signal) =>
      effects.run(input, signal, () => perform(input).catch((error) => abandon(input.key, error)));

  /** An engine that is stopping, or whose plan no longer asks for pull requests, leaves the tasks' pull requests alone. */
  const isLeftAlone = ({ whole, ofRun }: { whole?: Whole; ofRun?: OfRun }) =>
    !whole && (lifecycle.halt !== undefined || !(ofRun || deliversEachTask(config.plan)));

  const remote =
    <Input extends Keyed & { whole?: Whole; ofRun?: OfRun }, Output>(
      perform: (input: Input) => Promise<Output>,
    ): Perform<Input, Output> =>
    (input, signal) =>
      isLeftAlone(input) ? never() : effects.run(input, signal, () => perform(input));

  /** Only an engine that runs the plan, or has just delivered the task, speaks to its source. */
  const ofIssue =
    <Input extends Keyed, Output>(perform: (input: Input) => Promise<Output>): Perform<Input, Output> =>
    async (input, signal) => {
      await scheduler.until(() => parts.issues.mayServe(input.key));
      return effects.run(input, signal, () => perform(input));
    };

  const execute = (input: InputOf<'execute'>) =>
    agentLimits.runJob(input, (allowance) => scheduler.warmup.time(world.execute({ ...input, allowance })));
  const children = childEffects(parts, execute);

  return {
    resolveBase: outside(world.resolveBase),
    readTip: outside(world.readTip),
    rebase: outside((input) =>
      input.isBase
        ? world.absorb({
            ...input,
            arrived: deliveries.arrived(),
            proposed: deliveries.proposedIn(config.repoOf(input.key)),
          })
        : world.rebase(input),
    ),
    prepare: outside((input) => {
      const { claim, holds } = machines.task.contextOf(ownerOf(input.key)) ?? {};
      return world.prepare(claim && holds?.workspace === input.workspace ? { ...input, isForPerson: true } : input);
    }),
    execute: outside(execute),
    lend: outside(world.lend),
    capture: outside(world.capture),
    regenerate: outside(world.regenerate),
    inspect: outside(world.inspect),
    compare: outside(world.compare),
    runHooks: outside(world.runHooks),
    assess: outside(world.assess),
    consult: outside((input) =>
      agentLimits.runJob(input, (allowance) => scheduler.warmup.time(world.consult({ ...input, allowance }))),
    ),
    runStep: outside((input) => runStep(parts, input)),
    gather: outside((input) => gather(parts, input)),
    attribute: outside((input) => attribute(parts, input)),
    chooseChecks: outside(({ key, request }) => parts.checkPlanner.choose(key, request)),

    createBranch: outside(async (input) => {
      await world.createBranch(input);
      if (records.expectedTipIn(input.repo) === undefined) records.setExpectedTip(input.repo, input.commit);
      return undefined;
    }),
    advance: outside(async (input) => {
      const result = await world.advance(input);
      if (result.kind === 'landed') records.setExpectedTip(config.repoOf(input.key), input.candidate.commit);
      return result;
    }),
    runCheck: outside(async ({ list, index, ...rest }) => {
      const checks = records.get('list', list)?.checks ?? [];
      const listed = checks[index];
      if (!listed) throw new Error('the stored list of checks is damaged');
      const check = { isLast: index === checks.length - 1, ...listed };
      return scheduler.warmup.time(world.runCheck({ ...rest, check }));
    }),

    survey: remote((input) => deliveries.look(input)),
    propose: remote((input) => propose(parts, input)),
    publish: remote((input) => publish(parts, input)),
    mergePull: remote((input) => mergePull(parts, input)),
    withdraw: remote(world.withdraw),
    attend: remote((input) => attend(parts, input)),
    reply: remote((input) => reply(parts, input)),
    retire: remote((input) => deliveries.inStackOrder(() => world.retire(input))),
    // `finish` gives its own deliveries their turns.
    awaitNews: (input, signal) =>
      input.whole || isLeftAlone(input) ? never() : deliveries.watch.awaitNews(input, signal),

    tell: ofIssue((input) => parts.issues.tell(input)),
    obey: ofIssue((input) => parts.issues.obey(input)),
    closeIssue: ofIssue((input) => parts.issues.close(input)),

    route: (input, signal) => effects.run(input, signal, () => finisher.route(input)),
    confirm: (input, signal) => effects.run(input, signal, () => finisher.confirm(input)),
    deliver: afterParent((input) => finisher.deliver(input)),

    schedule: afterParent(() => parts.runLoop.schedule()),
    clear: async (input) => agentLimits.clear(input),
    awaitClearance: (input, signal) => agentLimits.awaitClearance(input, signal),
    sleep: ({ until }, signal) => effects.sleep(until, signal),
    async awaitBranchFree(input, signal) {
      // The engine may go idle between looks, so that a run with nothing else to do ends and says what it waits for.
      while (await effects.run(input, signal, () => world.findCheckout(input))) {
        await effects.pause(clock.now() + 1000, signal, lifecycle.idleness.next);
        if (lifecycle.is('stopping')) await never();
      }
      return undefined;
    },
    async claimAttempt({ remediation, assignment }) {
      const task = machines.task.contextOf(assignment.task);
      const idsOf = (findings: Array<{ id: string }> = []) => findings.map(({ id }) => id).join();
      const isSame =
        task?.start?.commit === assignment.start.commit && idsOf(task.findings) === idsOf(assignment.findings);
      return isSame && task?.remediation === remediation;
    },

    check: afterParent((input, signal) => {
      const { key, request } = input;
      if (request.of !== 'merge') return children.check(input);
      if (ownerOf(key) === finishName) return finisher.check(key, request, signal);
      // A later `finish --pr` may have given the pull request more of the run.
      const tip = records.get('pull', request.repo)?.pushed?.tip ?? request.tip;
      return children.check({ ...input, request: { ...request, tip } });
    }),
    review: afterParent(children.review),
    runSteps: afterParent((input) => runSteps(parts, input)),
    remediate: afterParent(children.remediate),
    stop: afterParent(children.stop),
    stopExecutor: afterParent(children.stopExecutor),
    read: afterParent((input) => read(machines, input)),
    land: afterParent((input, signal) => land(parts, input, signal)),
    awaitReverts: afterParent((input) => awaitReverts(parts, input)),
    awaitTurn: afterParent((input, signal) => awaitTurn(parts, input, signal)),
  };
}

/** The actors that the engine gives to every machine. */
export function actorsOf(parts: Providers, replacements?: Actors): Record<string, AnyActorLogic> {
  const promised = Object.entries(withReplacements(implement(parts), parts, replacements)).map(([name, perform]) => [
    name,
    fromPromise<unknown, never>(({ input, signal }) => perform(input, signal)),
  ]);
  const acquire = fromCallback<AnyEventObject, Wants>(({ input, sendBack }) =>
    parts.scheduler.request({ wants: input, grant: sendBack }),
  );
  return { ...Object.fromEntries(promised), acquire };
}
