import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { replaceJsonDurably } from '../../actors/files.js';
import { tipOf } from '../../actors/git/branch/refs.js';
import type { Finishing, FinishOptions } from '../../machines/finish/context.js';
import { is, taskAt } from '../../machines/tags.js';
import type { Lock } from '../../persistence/lock.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import { busy, retryWhileBusy } from '../busy.js';
import { carryOut } from '../commands/carry-out.js';
import { finishLanded } from '../commands/finish-landed.js';
import { droppedFunctions, missingFunctions } from '../locate/functions.js';
import { faultOfPlanFile, usablePlan } from '../locate/plan-compatibility.js';
import { readOnlyContexts } from '../locate/repo-contexts.js';
import { type RunLocation, stampOf } from '../locate/run-location.js';
import { storedPlan } from '../locate/stored-plan.js';
import { showDone } from '../observe/show-done.js';
import { readStored } from '../observe/stored-run.js';
import { endFile } from '../past/archives.js';
import { archive, begunArchiving, requireArchivable } from '../process/archive.js';
import { answerOn, sendToEngine } from '../process/command-socket.js';
import { stopOnAbort, whoAmI } from '../process/identity.js';
import { withLock } from '../process/lock.js';
import { type OpenEngine, type OpenOptions, withEngine } from '../process/open.js';
import { refusalOf } from '../process/preflight.js';
import { isSetAside, needsPerson, type Status, statusOf } from '../read/status.js';
import { type End, endIn, wasFinishedWith } from './finished.js';
import { inRounds, type Tries } from './finisher.js';
import { takesWhileDelivering, withLastSteps } from './last-steps.js';
import { withSameFlags } from './same-flags.js';

function requireDone({ name, state, tasks, waves, reason }: Status, hasDelivered: boolean): void {
  if (state === 'done') return;
  if (reason)
    throw refusalOf({ ...reason, message: `the run "${name}" cannot be finished: ${reason.message}` }, 'state');
  const left = [...tasks, ...waves].filter(
    (task) => task.waiting || !(['landed', 'skipped'].includes(task.state) || isSetAside(task)),
  );
  const why = left.length > 0 ? `${listed(left.map(({ id }) => id))} still to do` : 'its final checks still to run';
  const stuck = left.find((task) => task.reason) ?? left.find(needsPerson);
  const next = (stuck?.reason ?? stuck?.waiting)?.remedy ?? 'ashore run';
  const giveUp = left.some((task) => task.state !== 'landed' && !is(taskAt(task.path), 'reverting'))
    ? '    To deliver what has landed: ashore finish --landed    To finish without a task: ashore skip <task>, then: ashore run'
    : '';
  throw new Refusal(
    'state',
    `The run "${name}" is ${state}, with ${why}. ${hasDelivered ? 'What had landed is delivered, and the run is kept' : 'Nothing was changed'}.`,
    `Go on: ${next}${giveUp}`,
  );
}

function takeFewCommands(lock: Lock, engine: OpenEngine): void {
  lock.onConnection((socket) =>
    answerOn(socket, async (given) => {
      if (takesWhileDelivering(engine, Object(given).type)) return carryOut(engine, given, true);
      throw busy('The run is being finished.');
    }),
  );
}

const finishingOf = ({ name, state, arrivals }: End): Finishing => ({ name, state, arrivals });

/** With no run, there is nothing to deliver if the last run had all of this plan's tasks, or the base has them. */
async function lastFinishing(location: RunLocation): Promise<Finishing> {
  const [plan, { view }] = [await location.plan(), readStored(location)];
  await showDone(location, plan, view);
  const isDelivered = plan.tasks.length > 0 && plan.tasks.every(({ id }) => view.tasks.get(id)?.context.delivered);
  if (isDelivered || wasFinishedWith(location, plan)) return { name: plan.name, state: 'finished', arrivals: [] };
  throw new Refusal(
    'usage',
    `The run "${location.name}" has not started, so there is nothing to finish.`,
    'Start it: ashore run',
  );
}

interface Request {
  options: FinishOptions;
  tries: Tries;
  lock: Lock;
  given: OpenOptions & { signal?: AbortSignal };
  /** The plan file's stamp, from before the file was read. */
  stamp: string;
}

/** The plan to deliver by, which the run takes if it is new. */
async function adopted(location: RunLocation, asked: { plan: Plan; isNew: boolean }): Promise<Plan> {
  const stored = storedPlan(location.folder);
  const plan = stored && droppedFunctions(location, stored) ? stored : asked.plan;
  if (asked.isNew && plan !== stored) await withEngine(location, plan, { adoption: {} }, async () => {});
  return plan;
}

/** Opens an engine that only delivers. */
function alone<Result>(
  location: RunLocation,
  plan: Plan,
  lock: Lock,
  given: Request['given'],
  use: (engine: OpenEngine, cannotCheck: Refusal | undefined) => Promise<Result>,
): Promise<Result> {
  const lack = missingFunctions(location, plan);
  return withEngine(location, plan, given, (engine) => {
    takeFewCommands(lock, engine);
    engine.lifecycle.send({ type: 'serve' });
    const cannotCheck = lack && refusalOf({ ...lack, remedy: 'Finish it from that program.' });
    return stopOnAbort(engine, location, given.signal, () => use(engine, cannotCheck));
  });
}

/** Has the live engine deliver what has landed, or with none does so here. */
function finishLandedWork(location: RunLocation, options: FinishOptions, given: Request['given']): Promise<Finishing> {
  const { pr, autoMerge, into, rebase, squash } = options;
  return retryWhileBusy(async () => {
    const command = {
      type: 'finish',
      by: await whoAmI(location.repository),
      pr,
      autoMerge,
      into,
      rebase,
      squash,
    } as const;
    const receipt = await sendToEngine(location.locks, command, () => {}, given.signal);
    if (receipt?.finishing) return receipt.finishing;
    return withLock(location, 'errand', async (lock) => {
      if (!existsSync(location.folder)) return lastFinishing(location);
      const plan = await adopted(location, await usablePlan(location, readStored(location).view, false));
      return alone(location, plan, lock, given, async (engine, cannotCheck) =>
        withLastSteps(engine, await finishLanded(engine, options, cannotCheck), cannotCheck),
      );
    });
  });
}

/** Delivers the run as it is now. Returns undefined if the run, or what it goes into, has changed meanwhile. */
async function finishOnce(
  location: RunLocation,
  { lock, given, options, tries, stamp }: Request,
): Promise<Finishing | undefined> {
  const { view, losses } = readStored(location);
  // A command that was refused, or a `stop`, leaves a folder with no run in it.
  if (!view.run && view.tasks.size === 0 && losses.length === 0) return lastFinishing(location);
  // The edit that broke the plan file may add a task, which would be left out of the run for good.
  const fault = await faultOfPlanFile(location);
  if (fault) throw fault;
  const asked = await usablePlan(location, view, false);
  await showDone(location, asked.plan, view);
  // The final checks that a sync leaves to do are those that `finish` runs anyway.
  for (const [name, { isDone, context }] of view.tasks)
    if (context.round ? isDone : context.sync && (isDone || !context.sync.mayRepair)) view.tasks.delete(name);
  requireDone(statusOf(view, asked.plan, { isLive: false, losses, isFinishing: true }), tries.made.size > 0);
  const plan = await adopted(location, asked);
  const contexts = await readOnlyContexts(location, plan);
  const readTips = () => contexts.each(async (ctx) => (await tipOf(ctx))?.commit ?? null);
  const tips = await readTips();
  const isCurrent = async () => (await readTips()).join() === tips.join() && stampOf(location) === stamp;

  // An earlier `finish` may have delivered these tips, and been killed before it had archived them.
  let end = endIn(location.folder);
  if (!tips.every((tip, index) => end && (tip === null || tip === end.tips[index]))) end = undefined;
  if (!end) {
    await requireArchivable(location, plan);
    const finishing = await alone(location, plan, lock, given, async (engine, cannotCheck) => {
      await engine.follower.settle(options.into);
      const attempted = await engine.finisher.attempt(options, tries, { isCurrent, cannotCheck });
      return attempted && withLastSteps(engine, attempted, cannotCheck);
    });
    if (finishing?.state !== 'finished') return finishing;
    end = { ...finishing, tips };
    await replaceJsonDurably(join(location.folder, endFile), end);
  }
  const delivered = contexts.all.map((ctx, index) => ({ repo: ctx.plan.repo, commit: tips[index] ?? null }));
  await archive(location, plan, delivered);
  return finishingOf(end);
}

async function deliver(
  location: RunLocation,
  reread: () => Promise<RunLocation>,
  options: FinishOptions,
  given: Request['given'],
): Promise<Finishing> {
  if (options.autoMerge && !options.pr)
    throw new Refusal('usage', '--auto-merge is for a pull request.', 'Give both: ashore finish --pr --auto-merge');
  if (options.rebase && options.squash)
    throw new Refusal('usage', '--rebase and --squash give different histories.', 'Give one of them.');
  if (!existsSync(location.folder)) return lastFinishing(location);
  if (options.landed) return finishLandedWork(location, options, given);
  // Taking the lock completes an archiving that was cut short, and nobody has seen that `finish`'s arrivals yet.
  const cutShort = begunArchiving(location)?.delivered.length ? endIn(location.folder) : undefined;
  return withLock(location, 'long', async (lock) => {
    if (!existsSync(location.folder)) return cutShort ? finishingOf(cutShort) : lastFinishing(location);
    return inRounds(async (tries) => {
      const stamp = stampOf(location);
      return finishOnce(await reread(), { lock, given, options, tries, stamp });
    });
  });
}

/** Brings the integration branch into the base, or into a pull request. Once the base has it, the run is archived. */
export const finish: typeof deliver = (location, reread, options, given) =>
  withSameFlags(options, deliver(location, reread, options, given));
