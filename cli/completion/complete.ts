import type { Command } from 'commander';
import { listHistory } from '../../engine/past/history.js';
import { openRun } from '../../engine/run.js';
import { settingNames } from '../../engine/runtime/settings.js';
import { programs } from '../../plan/agents.js';
import { expandHome } from '../../plan/home.js';
import { type Context, write } from '../context.js';
import { oneLine } from '../text.js';
import { type Candidate, type Placeholder, wantedAfter } from './candidates.js';
import { type Shell, scripts } from './scripts.js';

export async function printScript(context: Context, shell: Shell): Promise<void> {
  if (context.json) context.printResult({ shell, script: scripts[shell] });
  else await write(scripts[shell]);
}

const paths = new Map([
  ['dir', 'folders'],
  ...['plan', 'file', 'path', 'list', 'goal'].map((name) => [name, 'files'] as const),
]);

/** Looks up a placeholder's values in the run. The shell has not expanded `~` yet. */
async function valuesFor({ name, options, args }: Placeholder): Promise<Candidate[]> {
  const [repo, plan] = ['C', 'file'].map((key) => options.get(key)).map((path) => path && expandHome(path));
  const open = () => openRun({ repo, plan, run: options.get('run') });
  const tasks = async () => {
    const { tasks, waves } = await (await open()).status();
    return [...tasks, ...waves].map(({ id, state }) => ({ word: id, about: state }));
  };
  switch (name) {
    case 'task':
      return tasks();
    case 'id':
      return (await listHistory({ repo })).runs.map(({ id, state }) => ({ word: id, about: state }));
    case 'settings': {
      const isOfTask = args[0] !== undefined && !args[0].includes('=');
      const keys = settingNames[isOfTask ? 'task' : 'run'].map((key) => ({ word: `${key}=` }));
      return [...keys, ...(args.length === 0 ? await tasks() : [])];
    }
    case 'finding': {
      const { findings = [] } = await (await open()).why(args[0] ?? '');
      return findings.map(({ id, title }) => ({ word: id, about: title }));
    }
    case 'agent': {
      const { agents } = await open()
        .then((run) => run.plan())
        .catch(() => ({ agents: {} }));
      return [...new Set([...programs, ...Object.keys(agents)])].map((word) => ({ word }));
    }
    default:
      return [];
  }
}

/** Bash passes words still quoted, and split at each `=` and `:`. This undoes both. */
function unsplitBashWords(words: string[]): string[] {
  const isBreak = (word = '') => /^[=:]+$/.test(word);
  const joined: string[] = [];
  for (const [index, word] of words.entries())
    joined.push(isBreak(word) || (isBreak(words[index - 1]) && word !== '') ? `${joined.pop() ?? ''}${word}` : word);
  return joined.map((word) => word.replace(/'([^']*)'?|"([^"]*)"?|\\(.)/gs, '$1$2$3'));
}

/** Answers a completion script. Any error, such as a broken plan, just leaves no candidates. */
export async function complete(program: Command, shell: string, given: string[]): Promise<void> {
  const before = shell === 'bash' ? unsplitBashWords(given) : [...given];
  const current = before.pop() ?? '';
  const { candidates, placeholder, prefix } = wantedAfter(program, before, current);
  const kind = paths.get(placeholder?.name ?? '');
  if (kind) return write(`${kind}\n`);

  const replaced = shell === 'bash' ? current.search(/[^=:]*$/) : 0;
  const lines = [...candidates, ...(placeholder ? await valuesFor(placeholder).catch(() => []) : [])]
    // An agent's name may be any text, and bash would put it on the command line unquoted.
    .filter(({ word }) => /^[\p{L}\p{M}\p{N}._:=/@+-]+$/u.test(word) && (prefix + word).startsWith(current))
    .map(({ word, about }) => `${(prefix + word).slice(replaced)}${about ? `\t${oneLine(about)}` : ''}\n`);
  return write(`words\n${lines.join('')}`);
}
