import truncate from 'cli-truncate';
import { createLogUpdate } from 'log-update';
import prettyMs from 'pretty-ms';
import type { Status } from '../../engine/read/status.js';
import type { Run } from '../../engine/run.js';
import { is, isUnderWay, taskAt } from '../../machines/tags.js';
import { colors, oneLine } from '../text.js';
import { timeLeft } from './phrases.js';
import { detailOf, markOf, spendOf } from './status.js';

function frameOf(status: Status, columns: number, rows: number): string {
  const { tasks, waves, path, usage, warnings } = status;
  const finished = tasks.filter(({ state }) => state === 'landed' || state === 'skipped').length;
  const size = Math.max(5, Math.min(30, columns - 30));
  const filled = Math.round((size * finished) / Math.max(1, tasks.length));
  const run = { kind: 'run', path: path ?? '' } as const;
  const doing = is(run, 'checksBase') ? 'checking the base' : is(run, 'checksTip') ? 'checking the final tip' : '';
  const bar = [
    colors.green('█'.repeat(filled)) + colors.dim('░'.repeat(size - filled)),
    `${finished}/${tasks.length}`,
    spendOf(usage),
    doing || timeLeft(status)?.toLowerCase(),
  ];

  const busy = [
    ...waves.filter(({ state }) => state === 'accepting'),
    ...tasks.filter((task) => isUnderWay(taskAt(task.path))),
    ...tasks.filter(({ state }) => state === 'blocked'),
  ];
  const shown = busy.slice(0, Math.max(1, rows - 4));
  const width = Math.min(24, Math.ceil(columns / 4), Math.max(0, ...shown.map(({ id }) => id.length)));
  const lines = shown.map((task) => {
    const spent = Math.max(0, Date.now() - Date.parse(task.since ?? ''));
    const price = task.usage.usd > 0 && colors.dim(`$${task.usage.usd.toFixed(2)}`);
    const time = task.state === 'blocked' ? '' : prettyMs(spent, { colonNotation: true, secondsDecimalDigits: 0 });
    return `${markOf(task)} ${truncate(task.id, width).padEnd(width)} ${colors.dim(time.padStart(5))}  ${[price, detailOf(task)].filter(Boolean).join('  ')}`;
  });
  const more = busy.length > shown.length ? [colors.dim(`  and ${busy.length - shown.length} more`)] : [];
  return [
    bar.filter(Boolean).join('  '),
    ...lines,
    ...more,
    ...warnings.slice(-1).map((warning) => colors.yellow(`! ${oneLine(warning)}`)),
  ]
    .map((line) => truncate(line, columns - 1))
    .join('\n');
}

/** Redraws the active tasks until the returned function is called. */
export function showTable(run: Run, stream: NodeJS.WriteStream): () => void {
  // The cursor is left alone, because a killed engine could not bring it back.
  const paint = createLogUpdate(stream, { showCursor: true });
  let hasBegun = false;
  let isOver = false;
  const statuses = run.subscribe(() => {
    hasBegun = true;
    statuses.unsubscribe();
  });
  const timer = setInterval(async () => {
    const status = hasBegun ? await run.status() : undefined;
    if (status && !isOver) paint(frameOf(status, stream.columns || 80, stream.rows || 24));
  }, 200);
  return () => {
    isOver = true;
    clearInterval(timer);
    statuses.unsubscribe();
    paint.clear();
  };
}
