import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readOwnJson, replaceJsonDurably } from '../../actors/files.js';
import { tipOf } from '../../actors/git/branch/refs.js';
import type { FinishContext, Finishing, FinishOptions, FinishPart } from '../../machines/finish/context.js';
import { is, taskAt } from '../../machines/tags.js';
import type { Lock } from '../../persistence/lock.js';
import { Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import { carryOut } from '../commands/carry-out.js';
import { droppedFunctions, missingFunctions } from '../locate/functions.js';
import { faultOfPlanFile, usablePlan } from '../locate/plan-compatibility.js';
import { readOnlyContexts } from '../locate/repo-contexts.js';
import { type RunLocation, stampOf, storedPlan } from '../locate/run-location.js';
import { JournalCursor } from '../observe/journal-cursor.js';
import { readStored } from '../observe/stored-run.js';
import { archive, begunArchiving, requireArchivable } from '../process/archive.js';
import { answerOn } from '../process/command-socket.js';
import { stopOnAbort } from '../process/identity.js';
import { withLock } from '../process/lock.js';
import { type OpenEngine, type OpenOptions, withEngine } from '../process/open.js';
import { refusalOf } from '../process/preflight.js';
import { reportOf } from '../read/report.js';
import { needsPerson, type Status, statusOf } from '../read/status.js';
import type { State } from '../runtime/machine-set.js';
import { type End, endFile, lastFinished } from './finished.js';

/** Times that others may change a branch, a pull request or the plan under a `finish` before it gives up. */
const mostRounds = 5;

function requireDone({ name, state, tasks, waves, reason }: Status, hasDelivered: boolean): void {
  if (state === 'done') return;
  if (reason)
    throw refusalOf({ ...reason, message: `the run "${name}" cannot be finished: ${reason.message}` }, 'state');
  const left = [...tasks, ...waves].filter((task) => task.waiting || !['landed', 'skipped'].includes(task.state));
  const why = left.length > 0 ? `${listed(left.map(({ id }) => id))} still to do` : 'its final checks still to run';
  const stuck = left.find((task) => task.reason) ?? left.find(needsPerson);
  const next = (stuck?.reason ?? stuck?.waiting)?.remedy ?? 'ashore run';
  const giveUp = left.some((task) => task.state !== 'landed' && !is(taskAt(task.path), 'reverting'))
    ? '    To finish without a task: ashore skip <task>, then: ashore run'
    : '';
  throw new Refusal(
    'state',
    `The run "${name}" is ${state}, with ${why}. ${hasDelivered ? 'What had landed is delivered, and the run is kept' : 'Nothing was changed'}.`,
    `Go on: ${next}${giveUp}`,
  );
}

/** Any other command would change what is being delivered, so its sender waits for the lock. */
function takeOnlyStop(lock: Lock, engine: OpenEngine): void {
  lock.onConnection((socket) =>
    answerOn(socket, async (given) => {
      if (Reflect.get(Object(given), 'type') === 'stop' && !engine.lifecycle.is('ended'))
        return carryOut(engine, given, true);
      throw new Refusal('busy', 'The run is being finished.', 'Give the command again.');
    }),
  );
}

const endOf = (location: RunLocation) => readOwnJson<End>(join(location.folder, endFile));
const finishingOf = ({ name, state, arrivals }: End): Finishing => ({ name, state, arrivals });

/** With no run, reports the last run's end, if that run was finished and had all of this plan's tasks. */
async function lastFinishing(location: RunLocation): Promise<Finishing> {
  const last = lastFinished(location);
  const plan = last && (await location.plan());
  if (plan && last.had(plan).length === plan.tasks.length)
    return { name: last.end.name, state: last.end.state, arrivals: [] };
  throw new Refusal(
    'usage',
    `The run "${location.name}" has not started, so there is nothing to finish.`,
    'Start it: ashore run',
  );
}

type Try = { last: State<FinishContext>; wasStopped: boolean };

/** What one try has come to, or undefined if another is needed. It adds what that try delivered to `made`. */
function finishingAfter(name: string, { last, wasStopped }: Try, made: Request['made']): Finishing | undefined {
  const { parts } = last.context;
  const arrivals = parts.map(({ arrival }) => arrival);
  const earlier = [...made.values()].flatMap(({ arrival, tip }) =>
    parts.some((part) => part.tip === tip) ? [] : arrival,
  );
  for (const part of parts) if (part.arrival.checked) made.set(part.arrival.repo, part);
  if (is(last, 'overtaken'))
    return wasStopped
      ? { name, state: 'stopped', arrivals: [...made.values()].map(({ arrival }) => arrival) }
      : undefined;
  if (is(last, 'blocked'))
    return { name, state: wasStopped ? 'stopped' : 'blocked', arrivals: [...earlier, ...arrivals] };
  return { name, state: is(last, 'done') ? 'finished' : is(last, 'open') ? 'open' : 'waiting', arrivals };
}

interface Request {
  options: FinishOptions;
  /** What earlier tries have delivered, by repository. */
  made: Map<string | undefined, FinishPart>;
  lock: Lock;
  given: OpenOptions & { signal?: AbortSignal };
  /** The plan file's stamp, from before the file was read. */
  stamp: string;
}

/** Delivers the run as it is now. Returns undefined if the run, or what it goes into, has changed meanwhile. */
async function finishOnce(
  location: RunLocation,
  { lock, given, options, made, stamp }: Request,
): Promise<Finishing | undefined> {
  const { view, losses } = readStored(location);
  // A command that was refused, or a `stop`, leaves a folder with no run in it.
  if (!view.run && view.tasks.size === 0 && losses.length === 0) return lastFinishing(location);
  // The edit that broke the plan file may add a task, which would be left out of the run for good.
  const fault = await faultOfPlanFile(location);
  if (fault) throw fault;
  const asked = await usablePlan(location, view, false);
  const status = statusOf(view, asked.plan, { isLive: false, losses });
  requireDone(status, made.size > 0);
  const stored = storedPlan(location.folder);
  const plan = stored && droppedFunctions(location, stored) ? stored : asked.plan;
  if (asked.isNew && plan !== stored) await withEngine(location, plan, { adoption: {} }, async () => {});
  const contexts = await readOnlyContexts(location, plan);
  const readTips = () => contexts.each(async (ctx) => (await tipOf(ctx))?.commit ?? null);
  const tips = await readTips();
  const isCurrent = async () => (await readTips()).join() === tips.join() && stampOf(location) === stamp;

  // An earlier `finish` may have delivered these tips, and been killed before it had archived them.
  let end = endOf(location);
  if (!tips.every((tip, index) => end && (tip === null || tip === end.tips[index]))) end = undefined;
  if (!end) {
    await requireArchivable(location, plan);
    const report = () => reportOf(status, view, new JournalCursor(location).upTo(view.seq));
    const lack = missingFunctions(location, plan);
    const terms = {
      report,
      isCurrent,
      cannotCheck: lack && refusalOf({ ...lack, remedy: 'Finish it from that program.' }),
    };
    const ended = await withEngine(location, plan, given, async (engine) => {
      takeOnlyStop(lock, engine);
      const last = await stopOnAbort(engine, location, given.signal, () =>
        engine.finisher.run(options, [...made.values()], terms),
      );
      return { last, wasStopped: engine.lifecycle.halt !== undefined };
    });
    const finishing = finishingAfter(plan.name, ended, made);
    if (finishing?.state !== 'finished') return finishing;
    end = { ...finishing, tips };
    await replaceJsonDurably(join(location.folder, endFile), end);
  }
  const delivered = contexts.all.map((ctx, index) => ({ repo: ctx.plan.repo, commit: tips[index] ?? null }));
  await archive(location, plan, delivered);
  return finishingOf(end);
}

/** Brings the integration branch into the base, or into a pull request. Once the base has it, the run is archived. */
export async function finish(
  location: RunLocation,
  reread: () => Promise<RunLocation>,
  options: FinishOptions,
  given: Request['given'],
): Promise<Finishing> {
  if (options.autoMerge && !options.pr)
    throw new Refusal('usage', '--auto-merge is for a pull request.', 'Give both: ashore finish --pr --auto-merge');
  if (!existsSync(location.folder)) return lastFinishing(location);
  // Taking the lock completes an archiving that was cut short, and nobody has seen that `finish`'s arrivals yet.
  const cutShort = begunArchiving(location)?.delivered.length ? endOf(location) : undefined;
  return withLock(location, 'long', async (lock) => {
    if (!existsSync(location.folder)) return cutShort ? finishingOf(cutShort) : lastFinishing(location);
    const made = new Map<string | undefined, FinishPart>();
    for (let count = 0; count < mostRounds; count++) {
      const stamp = stampOf(location);
      const finishing = await finishOnce(await reread(), { lock, given, options, made, stamp });
      if (finishing) return finishing;
    }
    throw new Refusal(
      'environment',
      `Others changed a branch or the plan ${mostRounds} times while the work was being checked.`,
      'Give this command again.',
    );
  });
}
