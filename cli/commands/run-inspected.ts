import type { Status } from '../../engine/read/status.js';
import type { Run } from '../../engine/run.js';
import type { DrainOptions } from '../../engine/run-options.js';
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

/** `run --inspect`. At a terminal it stays while something waits for a person, and goes on after each decision. */
export async function runInspected(
  context: Context,
  flags: InspectFlags & DrainOptions & { agent?: string },
  { run, signal, drain }: Driving,
): Promise<Status> {
  const stays = isInteractive(context.textStream);
  let isAsked = false;
  async function start(): Promise<string> {
    isAsked = true;
    return goesOn;
  }
  const starter = stays ? { command: 'ashore run, in its terminal', start, afterDecision: goesOn } : undefined;
  const inspector = await inspectAlongside(context, { ...context.target, agent: flags.agent }, { ...flags, starter });
  try {
    if (!stays) return await drain(flags);
    const decisions = await run.decisions(flags);
    let status = await drain(flags);
    for (let isNews = true; !run.stoppedBy && waitsForPerson(status); ) {
      if (isNews)
        context.say(
          `${statusView(status)}\nThe inspector stays at ${inspector.url}\nThe run goes on when you decide. Ctrl-C ends it.`,
        );
      const next = await decisions.next(signal, () => isAsked);
      [isAsked, isNews] = [false, next === 'decided'];
      if (next === 'over') return await run.status();
      try {
        status = await (isNews ? drain(await decisions.flags()) : run.status());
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
