import type { Arrival, Finishing, FinishOptions } from '../../engine/access/finish.js';
import type { Context } from '../context.js';
import { exitCodes } from '../exit.js';
import { interruptible } from '../interruption.js';
import { colors, counted, indented, lastLines, oneLine, short } from '../text.js';

const marks: Record<Arrival['outcome'], string> = {
  merged: colors.green('✓'),
  open: colors.green('✓'),
  waiting: colors.yellow('?'),
  conflict: colors.red('✗'),
  failed: colors.red('✗'),
  ready: colors.dim('·'),
};

const codes = {
  finished: exitCodes.done,
  open: exitCodes.done,
  waiting: exitCodes.waiting,
  blocked: exitCodes.blocked,
};

function linesOf({ repo, outcome, message, checked, evidence, remedy }: Arrival): string[] {
  const { commands = [], tree = '' } = checked ?? {};
  const passed =
    commands.length > 0
      ? `Its tree ${short(tree)} passed ${counted(commands.length, 'check')}.`
      : 'The plan has no check for it.';
  return [
    `${marks[outcome]} ${repo ? `${repo}: ` : ''}${oneLine(message)}`,
    ...(checked ? [`  ${passed}`] : []),
    ...(evidence ? [colors.dim(indented(lastLines(evidence, 10), 4))] : []),
    ...(remedy ? [`  Next: ${oneLine(remedy)}`] : []),
  ];
}

function finishingView({ name, state, arrivals }: Finishing): string {
  const endings = {
    finished: [`${colors.bold(name)} is finished and archived. The next run starts anew.`],
    blocked: arrivals.some(({ checked }) => checked) ? [] : ['Nothing was changed.'],
    open: [],
    waiting: [],
  };
  return [...arrivals.flatMap(linesOf), ...endings[state]].join('\n');
}

export async function finish(context: Context, options: FinishOptions): Promise<void> {
  const finishing = await interruptible(async (signal) => {
    const run = await context.open({ signal });
    run.onEvent(({ kind, path, event }) => {
      if (kind === 'check' && path === 'queued' && event === 'chooseChecks.done')
        context.say(colors.dim('Checking the merged tree.'));
    });
    return run.finish(options);
  });
  if (!finishing) return;
  context.answer(finishing, () => finishingView(finishing));
  process.exitCode ??= codes[finishing.state];
}
