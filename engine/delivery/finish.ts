import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readOwnJson, replaceJsonDurably } from '../../actors/files.js';
import { tipOf } from '../../actors/git/branch/refs.js';
import type { Lock } from '../../persistence/lock.js';
import { Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import { droppedFunctions, missingFunctions } from '../locate/functions.js';
import { faultOfPlanFile, usablePlan } from '../locate/plan-compatibility.js';
import { readOnlyContexts } from '../locate/repo-contexts.js';
import { type RunLocation, stampOf, storedPlan } from '../locate/run-location.js';
import { historyOf, readStored } from '../observe/stored-run.js';
import { archive, requireArchivable } from '../process/archive.js';
import { begunArchiving } from '../process/archiving.js';
import { answer } from '../process/command-socket.js';
import { stoppable } from '../process/drive.js';
import { decideChecked, type Owner, type OwnerOptions, own, withLock } from '../process/open.js';
import { refusalOf } from '../process/preflight.js';
import { reportOf } from '../read/report.js';
import { needsPerson, type Status, statusOf } from '../read/status.js';
import { deliverAll, stateOf, type Terms } from './finish-round.js';
import { type End, endFile, lastFinished } from './finished.js';
import type { Arrival, Finishing, FinishOptions } from './finishing.js';

export type { Arrival, Finishing, FinishOptions };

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
  const giveUp = left.some((task) => task.state !== 'landed' && !task.path.startsWith('reverting'))
    ? '    To finish without a task: ashore skip <task>, then: ashore run'
    : '';
  throw new Refusal(
    'state',
    `The run "${name}" is ${state}, with ${why}. ${hasDelivered ? 'What had landed is delivered, and the run is kept' : 'Nothing was changed'}.`,
    `Go on: ${next}${giveUp}`,
  );
}

/** Any other command would change what is being delivered, so its sender waits for the lock. */
function takeOnlyStop(lock: Lock, { engine }: Owner): void {
  lock.onConnection((socket) =>
    answer(socket, async (given) => {
      if (Reflect.get(Object(given), 'type') === 'stop' && !engine.gate.signal.aborted)
        return decideChecked(engine, given, true);
      throw new Refusal('busy', 'The run is being finished.', 'Give the command again.');
    }),
  );
}

const endOf = (location: RunLocation) => readOwnJson<End>(join(location.folder, endFile));
const finishingOf = ({ name, state, arrivals }: End): Finishing => ({ name, state, arrivals });

/** With no run, the answer is that of the last one, if that was finished and had all of this plan's tasks. */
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

interface Request extends Pick<Terms, 'options' | 'made'> {
  lock: Lock;
  given: OwnerOptions & { signal?: AbortSignal };
  /** That of the plan file, from before it was read. */
  stamp: string;
}

/** Delivers the run as it is now. It gives nothing if the run, or what it goes into, has changed meanwhile. */
async function finishOnce(
  location: RunLocation,
  { lock, given, options, made, stamp }: Request,
): Promise<Finishing | undefined> {
  const { view, losses } = readStored(location);
  // A command that was refused, or a `stop`, leaves a folder with no run in it.
  if (!view.run && view.tasks.size === 0 && losses.length === 0) return lastFinishing(location);
  // The edit that broke it may add a task, which would be left out of the run for good.
  const fault = await faultOfPlanFile(location);
  if (fault) throw fault;
  const asked = await usablePlan(location, view, false);
  const status = statusOf(view, asked.plan, { isLive: false, losses });
  requireDone(status, made.size > 0);
  const stored = storedPlan(location.folder);
  const plan = stored && droppedFunctions(location, stored) ? stored : asked.plan;
  if (asked.isNew && plan !== stored) await own(location, plan, { adoption: {} }, async () => {});
  const contexts = await readOnlyContexts(location, plan);
  const readTips = () => contexts.each(async (ctx) => (await tipOf(ctx))?.commit ?? null);
  const tips = await readTips();
  const isCurrent = async () => (await readTips()).join() === tips.join() && stampOf(location) === stamp;

  // An earlier `finish` may have delivered these tips, and been killed before it had archived them.
  let end = endOf(location);
  if (!tips.every((tip, index) => end && (tip === null || tip === end.tips[index]))) end = undefined;
  if (!end) {
    await requireArchivable(location, plan);
    const records = () => historyOf(location).records.filter(({ seq }) => seq <= view.seq);
    const report = () => reportOf(status, view, records());
    const terms = { options, lack: missingFunctions(location, plan), report, made, isCurrent };
    const earlier = [...made.values()];
    const finishing = await own(location, plan, given, async (owner): Promise<Finishing | undefined> => {
      takeOnlyStop(lock, owner);
      const arrivals = await stoppable(owner, given.signal, () => deliverAll(owner, terms));
      const wasStopped = owner.engine.halt !== undefined;
      if (arrivals) return { name: plan.name, state: stateOf(arrivals, wasStopped), arrivals };
      return wasStopped ? { name: plan.name, state: 'stopped', arrivals: [...made.values()] } : undefined;
    });
    if (finishing?.state === 'blocked' || finishing?.state === 'stopped') {
      const isTold = ({ checked }: Arrival) => finishing.arrivals.some((each) => each.checked === checked);
      return { ...finishing, arrivals: [...earlier.filter((each) => !isTold(each)), ...finishing.arrivals] };
    }
    // A push, or the checkout's hooks, take time too.
    if (!finishing || !(await isCurrent())) return undefined;
    if (finishing.state !== 'finished') return finishing;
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
  // Taking the lock completes an archiving that was cut short, and nobody has seen that one's arrivals.
  const cutShort = begunArchiving(location)?.delivered.length ? endOf(location) : undefined;
  return withLock(location, 'long', async (lock) => {
    if (!existsSync(location.folder)) return cutShort ? finishingOf(cutShort) : lastFinishing(location);
    const made = new Map<string, Arrival>();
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
