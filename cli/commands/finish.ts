import type { Arrival, Finishing, FinishOptions } from '../../machines/finish/context.js';
import type { Context } from '../context.js';
import { exitCodes } from '../exit.js';
import { interruptible } from '../interruption.js';
import { colors, counted, gistOf, indented, oneLine, short } from '../text.js';

const marks: Record<Arrival['outcome'], string> = {
  merged: colors.green('✓'),
  open: colors.green('✓'),
  waiting: colors.yellow('?'),
  conflict: colors.red('✗'),
  failed: colors.red('✗'),
  ready: colors.dim('·'),
};

const codes = { ...exitCodes, finished: exitCodes.done, open: exitCodes.done };

function linesOf({ repo, outcome, message, checked, evidence, remedy }: Arrival): string[] {
  const { commands = [], tree = '' } = checked ?? {};
  const passed =
    commands.length > 0
      ? `Its tree ${short(tree)} passed ${counted(commands.length, 'check')}.`
      : 'The plan has no check for it.';
  return [
    `${marks[outcome]} ${repo ? `${repo}: ` : ''}${oneLine(message)}`,
    ...(checked ? [`  ${passed}`] : []),
    ...(evidence ? [colors.dim(indented(gistOf(evidence, 10), 4))] : []),
    ...(remedy ? [`  Next: ${oneLine(remedy)}`] : []),
  ];
}

function finishingView({ name, state, arrivals }: Finishing): string {
  const isUnchanged = (state === 'blocked' || state === 'stopped') && !arrivals.some(({ checked }) => checked);
  return [
    ...arrivals.flatMap(linesOf),
    ...(state === 'finished' ? [`${colors.bold(name)} is finished and archived. The next run starts anew.`] : []),
    ...(isUnchanged ? ['Nothing was changed.'] : []),
  ].join('\n');
}

export async function finish(context: Context, options: FinishOptions): Promise<void> {
  const finishing = await interruptible(async (signal) => {
    const run = await context.open({ signal });
    run.onEvent(({ kind, path }) => {
      if (kind === 'check' && path === 'preparing') context.say(colors.dim('Checking the merged tree.'));
    });
    return run.finish(options);
  });
  if (!finishing) return;
  context.answer(finishing, () => finishingView(finishing));
  process.exitCode ??= codes[finishing.state];
}
