import type { Status } from '../../engine/read/status.js';
import type { Run } from '../../engine/run.js';
import { Refusal } from '../../plan/refusal.js';
import type { Context } from '../context.js';
import type { Feed } from '../inspector/feed.js';
import { isInteractive, warn } from '../text.js';
import { needsAttention } from '../views/phrases.js';
import { statusView } from '../views/status.js';
import { type InspectFlags, inspectAlongside } from './inspect.js';

const waitsForPerson = ({ reason, tasks, waves }: Status) =>
  reason !== undefined || [...tasks, ...waves].some(needsAttention);

interface Driving {
  run: Run;
  signal: AbortSignal;
  drain(isFirst: boolean): Promise<Status>;
}

/** Resolves with true when somebody has decided something since `from`, and with false if there is no more to wait for. */
function nextDecision(feed: Feed, from: number, signal: AbortSignal, asked: Promise<void>): Promise<boolean> {
  return new Promise<boolean>((resolve, reject) => {
    const unsubscribe = feed.subscribe(({ run, isWhole }, events) => {
      // The feed may still be behind the engine that has just ended.
      const news = events.filter(({ at }) => Date.parse(at) > from);
      if (run.state === 'running') return;
      if (news.length > 0 ? run.state === 'done' : run.archive && Date.parse(run.archive.at) > from) end(false);
      else if (!isWhole && news.some(({ by }) => by)) end(true);
    });
    function end(goesOn: boolean): void {
      queueMicrotask(() => unsubscribe());
      resolve(goesOn);
    }
    asked.then(() => end(true));
    feed.ended.catch(reject);
    signal.addEventListener('abort', () => end(false), { once: true });
  });
}

/**
 * `run --inspect`. At a terminal it stays while something waits for a person, and goes on after each decision with the
 * flags that it was given. It holds no lock meanwhile.
 */
export async function runInspected(
  context: Context,
  flags: InspectFlags & { agent?: string },
  { run, signal, drain }: Driving,
): Promise<Status> {
  const stays = isInteractive(context.textStream);
  let wake = () => {};
  const start = async () => {
    wake();
    return 'The engine goes on in the terminal.';
  };
  const starter = stays ? { command: 'ashore run, in its terminal', start, followsDecisions: true } : undefined;
  const inspector = await inspectAlongside(context, { ...context.target, agent: flags.agent }, { ...flags, starter });
  try {
    for (let isFirst = true; ; isFirst = false) {
      // A decision that comes while the engine is ending must not be missed.
      const asked = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const status = await drain(isFirst).catch((error) => {
        if (isFirst || !(error instanceof Refusal)) throw error;
        warn(`${error.message} ${error.remedy}`);
        return undefined;
      });
      if (status && (!stays || run.stoppedBy || !waitsForPerson(status))) return status;
      const from = Date.now();
      if (status) context.say(statusView(status));
      context.say(`The inspector stays at ${inspector.url}\nThe run goes on when you decide. Ctrl-C ends it.`);
      if (signal.aborted || !(await nextDecision(inspector.feed, from, signal, asked))) return await run.status();
    }
  } finally {
    await inspector.close();
  }
}
