import type { Syncing } from '../../engine/process/sync-base.js';
import type { Intake } from '../../engine/read/types.js';
import { is } from '../../machines/tags.js';
import type { Context } from '../context.js';
import { exitCodes, interruptible } from '../exit.js';
import { colors, counted, evidenceLines, icons, joinLines, oneLine, short } from '../text.js';
import { reasonLines } from '../views/status.js';

const codes = { ...exitCodes, synced: exitCodes.done };

function intakeView({ repo, outcome, lines, taken, task, message = '', evidence, remedy, warning }: Intake): string {
  const lead = repo ? `${repo}: ` : '';
  const isSettled = outcome === 'taken' || outcome === 'current';
  const mark = outcome === 'waiting' ? colors.yellow('?') : icons.failure;
  return joinLines(
    taken.map(({ line, commit, attempts }) => {
      const repairs = attempts > 0 ? `, after ${counted(attempts, 'repair')}` : '';
      return `${icons.ok} ${lead}The run has ${oneLine(line)} up to ${short(commit)}, checked${repairs}.`;
    }),
    outcome === 'current' &&
      lines.length > 0 &&
      `${icons.ok} ${lead}The run has all of ${oneLine(lines.join(' and '))}.`,
    warning && `${icons.warning} ${lead}${oneLine(warning)}`,
    !isSettled && `${mark} ${task}: ${oneLine(message)}`,
    evidenceLines(evidence),
    remedy && `  The whole story: ashore why ${task}    Next: ${oneLine(remedy)}`,
  );
}

const syncingView = ({ state, intakes, reason }: Syncing) =>
  joinLines(
    intakes.map(intakeView),
    reason && reasonLines(reason),
    state === 'stopped' && 'Stopped. Go on: ashore sync',
    state === 'synced' && intakes.length === 0 && 'The run has nothing to do, so it needs nothing from the base.',
  );

export async function sync(context: Context): Promise<void> {
  const syncing = await interruptible(async (signal) => {
    const run = await context.open({ signal });
    run.onEvent((event) => {
      if (event.kind === 'task' && is(event, 'repairing'))
        context.say(colors.dim(`Repairing ${event.task}: ${oneLine(event.finding ?? '')}`));
    });
    return run.sync();
  });
  if (!syncing) return;
  context.printResult(syncing, syncingView);
  process.exitCode ??= codes[syncing.state];
}
