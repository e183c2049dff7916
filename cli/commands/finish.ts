import type { Arrival, Finishing, FinishOptions } from '../../machines/finish/context.js';
import { is } from '../../machines/tags.js';
import type { Context } from '../context.js';
import { exitCodes, interruptible } from '../exit.js';
import { colors, counted, evidenceLines, icons, joinLines, oneLine, short } from '../text.js';

const marks: Record<Arrival['outcome'], string> = {
  merged: icons.ok,
  open: icons.ok,
  waiting: colors.yellow('?'),
  conflict: icons.failure,
  failed: icons.failure,
  ready: colors.dim('·'),
};

const codes = { ...exitCodes, finished: exitCodes.done, delivered: exitCodes.done, open: exitCodes.done };

function arrivalView({ repo, outcome, message, checked, evidence, remedy }: Arrival): string {
  const { commands = [], tree = '' } = checked ?? {};
  const passed = `  Its tree ${short(tree)} passed ${counted(commands.length, 'check')}.`;
  return joinLines(
    `${marks[outcome]} ${repo ? `${repo}: ` : ''}${oneLine(message)}`,
    checked && (commands.length > 0 ? passed : '  The plan has no check for it.'),
    evidenceLines(evidence),
    remedy && `  Next: ${oneLine(remedy)}`,
  );
}

function finishingView({ name, state, arrivals }: Finishing): string {
  const isUnchanged = (state === 'blocked' || state === 'stopped') && !arrivals.some(({ checked }) => checked);
  return joinLines(
    arrivals.map(arrivalView),
    state === 'finished' && `${colors.bold(name)} is finished and archived. See it: ashore history`,
    state === 'delivered' && `${colors.bold(name)} is kept, and goes on from there.`,
    isUnchanged && 'Nothing was changed.',
  );
}

export async function finish(context: Context, options: FinishOptions): Promise<void> {
  const finishing = await interruptible(async (signal) => {
    const run = await context.open({ signal });
    let obstructed: string | undefined;
    let hasToldOfWait = false;
    run.onEvent((event) => {
      if (is(event, 'preparing')) context.say(colors.dim('Checking the merged tree.'));
      // An obstructed delivery gets another turn only while `finish` waits for the forge.
      if (event.machine === obstructed && !hasToldOfWait) {
        hasToldOfWait = true;
        context.say(colors.dim('Waiting for the forge and its checks. Ctrl-C ends the wait.'));
      }
      if (is(event, 'obstructed')) obstructed = event.machine;
    });
    return run.finish(options);
  });
  if (!finishing) return;
  context.printResult(finishing, finishingView);
  process.exitCode ??= codes[finishing.state];
}
