import { type ListedRun, listRuns } from '../../engine/observe/list-runs.js';
import { shellWord } from '../../plan/shell.js';
import { listed } from '../../plan/warnings.js';
import type { Context } from '../context.js';
import { colors, icons, joinLines, oneLine } from '../text.js';
import { needsAttention } from '../views/phrases.js';
import { headline } from '../views/status.js';

const marks = {
  new: colors.dim('·'),
  running: colors.cyan('●'),
  interrupted: icons.warning,
  waiting: colors.yellow('?'),
  blocked: icons.failure,
  done: icons.ok,
};

function runView(run: ListedRun, root: string | undefined): string {
  if (run.state === 'unreadable') {
    const { message, remedy } = run.error;
    return `${icons.failure} ${colors.bold(oneLine(run.name))} cannot be read: ${oneLine(message)}\n    ${oneLine(remedy)}`;
  }
  const troubled = [...run.tasks, ...run.waves].filter(needsAttention).map(({ id }) => id);
  const folder = run.home ?? root;
  const command = ['ashore', ...(folder ? ['-C', shellWord(folder)] : []), '-f', shellWord(run.plan ?? ''), 'status'];
  const notes = [
    troubled.length > 0 && `Needs you: ${listed(troubled)}`,
    run.reason?.message,
    run.plan === null
      ? `A program gave its plan${run.home ? `, in ${run.home}` : ''}.`
      : `See it: ${command.join(' ')}`,
  ];
  return joinLines(`${marks[run.state]} ${headline(run)}`, ...notes.map((note) => note && `    ${oneLine(note)}`));
}

export async function statusOfAll(context: Context): Promise<void> {
  const { root, runs } = await listRuns({ repo: context.repo });
  const elsewhere = root === process.cwd() ? undefined : root;
  const view = () => runs.map((run) => runView(run, elsewhere)).join('\n');
  context.printResult({ runs }, () => view() || 'This repository has no run. Start one: ashore run');
}
