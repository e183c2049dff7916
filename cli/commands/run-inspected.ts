import { Decisions } from '../../engine/observe/decisions.js';
import type { Status } from '../../engine/read/status.js';
import type { Run } from '../../engine/run.js';
import type { DrainOptions } from '../../engine/run-options.js';
import { locationFor } from '../../engine/run-reader.js';
import { overrulesCap } from '../../engine/runtime/settings.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import type { Context } from '../context.js';
import { isInteractive, warn } from '../text.js';
import { needsAttention } from '../views/phrases.js';
import { statusView } from '../views/status.js';
import { type InspectFlags, inspectAlongside } from './inspect.js';

interface Driving {
  run: Run;
  signal: AbortSignal;
  drain(options: DrainOptions): Promise<Status>;
}

const goesOn = 'The engine goes on in the terminal.';

const waitsForPerson = ({ reason, archive, tasks, waves }: Status) =>
  !archive && (reason !== undefined || [...tasks, ...waves].some(needsAttention));

/** The flags that still hold. A later `set` overrules one, and so does an edit of the plan, unless it lifts a cap. */
function flagsAfter(given: DrainOptions, keysSet: ReadonlySet<string>, was: Plan, is: Plan): DrainOptions {
  const isBudgetSet = keysSet.has('budget') || keysSet.has('budget.usd');
  return {
    ...given,
    fresh: false,
    jobs: keysSet.has('jobs') || was.jobs !== is.jobs ? undefined : given.jobs,
    budget: isBudgetSet || overrulesCap(given.budget, was.budget?.usd, is.budget?.usd, true) ? undefined : given.budget,
  };
}

/** `run --inspect`. At a terminal it stays while something waits for a person, and goes on after each decision. */
export async function runInspected(
  context: Context,
  flags: InspectFlags & DrainOptions & { agent?: string },
  { run, signal, drain }: Driving,
): Promise<Status> {
  const [stays, target, since] = [
    isInteractive(context.textStream),
    { ...context.target, agent: flags.agent },
    Date.now(),
  ];
  let isAsked = false;
  async function start(): Promise<string> {
    isAsked = true;
    return goesOn;
  }
  const starter = stays ? { command: 'ashore run, in its terminal', start, afterDecision: goesOn } : undefined;
  const inspector = await inspectAlongside(context, target, { ...flags, starter });
  try {
    const firstPlan = await run.plan();
    let status = await drain(flags);
    if (!stays) return status;
    const decisions = new Decisions(await locationFor(target), since);
    for (let isNews = true; !run.stoppedBy && waitsForPerson(status); ) {
      if (isNews)
        context.say(
          `${statusView(status)}\nThe inspector stays at ${inspector.url}\nThe run goes on when you decide. Ctrl-C ends it.`,
        );
      const next = await decisions.next(signal, () => isAsked);
      [isAsked, isNews] = [false, next === 'decided'];
      if (next === 'over') return await run.status();
      try {
        status = await (isNews
          ? drain(flagsAfter(flags, decisions.keysSet, firstPlan, await run.plan()))
          : run.status());
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        warn(`${error.message} ${error.remedy}`);
        isNews = false;
      }
    }
    return status;
  } finally {
    await inspector.close();
  }
}
