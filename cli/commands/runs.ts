import { type ListedRun, listRuns } from '../../engine/observe/list-runs.js';
import { shellWord } from '../../plan/shell.js';
import { listed } from '../../plan/warnings.js';
import type { Context } from '../context.js';
import { colors, oneLine } from '../text.js';
import { headline, isTroubled } from '../views/status.js';

const marks: Record<ListedRun['state'], string> = {
  new: colors.dim('·'),
  running: colors.cyan('●'),
  interrupted: colors.yellow('!'),
  waiting: colors.yellow('?'),
  blocked: colors.red('✗'),
  done: colors.green('✓'),
  unreadable: colors.red('✗'),
};

function linesOf(run: ListedRun, root: string | undefined): string[] {
  if (run.state === 'unreadable') {
    const { message, remedy } = run.error;
    return [
      `${marks[run.state]} ${colors.bold(oneLine(run.name))} cannot be read: ${oneLine(message)}`,
      `    ${oneLine(remedy)}`,
    ];
  }
  const troubled = [...run.tasks, ...run.waves].filter(isTroubled).map(({ id }) => id);
  const folder = run.home ?? root;
  const command = ['ashore', ...(folder ? ['-C', shellWord(folder)] : []), '-f', shellWord(run.plan ?? ''), 'status'];
  const notes = [
    troubled.length > 0 && `Needs you: ${listed(troubled)}`,
    run.reason?.message,
    run.plan === null
      ? `A program gave its plan${run.home ? `, in ${run.home}` : ''}.`
      : `See it: ${command.join(' ')}`,
  ];
  return [`${marks[run.state]} ${headline(run)}`, ...notes.flatMap((note) => (note ? `    ${oneLine(note)}` : []))];
}

export async function statusOfAll(context: Context): Promise<void> {
  const { root, runs } = await listRuns({ repo: context.repo });
  const elsewhere = root === process.cwd() ? undefined : root;
  context.answer({ runs }, () =>
    runs.length > 0
      ? runs.flatMap((run) => linesOf(run, elsewhere)).join('\n')
      : 'This repository has no run. Start one: ashore run',
  );
}
