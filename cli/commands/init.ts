import { type Initialised, type InitOptions, initPlan } from '../../engine/setup/init.js';
import { programs } from '../../plan/agents.js';
import { listed } from '../../plan/warnings.js';
import type { Context } from '../context.js';
import { counted, icons, oneLine } from '../text.js';

const row = (isFound: boolean, topic: string, text: string) =>
  `${isFound ? icons.ok : icons.warning} ${topic.padEnd(6)}  ${oneLine(text)}`;

function tasksRow({ imported, lists }: Initialised): string {
  if (imported) {
    const finished = imported.finished > 0 ? `; ${imported.finished} left out as finished` : '';
    const { tasks, path, format } = imported;
    return row(true, 'tasks', `${counted(tasks, 'task')} from ${path} (${format})${finished}`);
  }
  if (lists.length === 0) return row(false, 'tasks', 'None yet. Write some, or: ashore draft "<goal>"');
  const paths = listed(lists.map(({ path }) => path));
  return row(false, 'tasks', `None were taken from ${paths}. To take one list: ashore init --force <list>`);
}

function initView(result: Initialised): string {
  const { file, isReplaced, agent, installed, toolchains, notices } = result;
  const others = installed.filter((program) => program !== agent?.split(':')[0]);
  const [setup, verify] = [toolchains.flatMap((each) => each.setup), toolchains.flatMap((each) => each.verify)];
  return [
    `${isReplaced ? 'Replaced' : 'Wrote'} ${oneLine(file)}.`,
    agent === undefined
      ? row(false, 'agent', `None of ${programs.join(', ')} is on the PATH. Install one, and set "agent".`)
      : row(true, 'agent', agent + (others.length > 0 ? ` (also installed: ${others.join(', ')})` : '')),
    ...(setup.length > 0 ? [row(true, 'setup', setup.join('; '))] : []),
    row(verify.length > 0, 'verify', verify.join('; ') || 'No test command was found. Set "verify".'),
    tasksRow(result),
    ...notices.map((notice) => row(false, 'tasks', notice)),
    'Read it over, and try it at no cost: ashore doctor',
  ].join('\n');
}

export async function init(context: Context, list: string | undefined, flags: InitOptions) {
  context.printResult(await initPlan({ ...context, ...flags, list }), initView);
}
