import type { Task } from '../../plan/plan.js';
import { digest } from '../names.js';
import type { Git } from './git.js';

/** What a commit's trailers say of one task. */
export interface Mark {
  task: string;
  /** Absent on commits from before trailers had hashes. */
  hash?: string;
  isRevert: boolean;
}

export interface Marked extends Mark {
  run: string;
  commit: string;
}

/** Names a task's prompt or command. An editor's changes to the ends of lines leave it the same. */
export function hashOf({ prompt, run }: Pick<Task, 'prompt' | 'run'>): string {
  const tidy = (text = '') =>
    text
      .normalize()
      .split('\n')
      .map((line) => line.trimEnd())
      .join('\n')
      .trim();
  return digest([tidy(prompt), tidy(run)]).slice(0, 16);
}

export const markOf = (task: Task, isRevert = false): Mark => ({
  task: task.id,
  hash: (task.prompt ?? task.run) === undefined ? undefined : hashOf(task),
  isRevert,
});

/** Marks a commit that answers feedback. It is only on its pull request, and not on the integration branch. */
export const followUpTrailer = 'Ashore-Answers';

/** The trailers that come before `Ashore-Run`. */
export const trailersOf = (marks: Mark[]) =>
  marks
    .map(
      ({ task, hash, isRevert }) =>
        `Ashore-${isRevert ? 'Revert' : 'Task'}: ${task}${hash ? `\nAshore-Hash: ${hash}` : ''}`,
    )
    .join('\n');

const block = /(?:^ *Ashore-(?:Task|Revert|Hash): \S+\r?\n)+ *Ashore-Run: (\S+)\r?$/gm;
const pair = /Ashore-(Task|Revert): (\S+)(?:\s+Ashore-Hash: (\S+))?/g;

/**
 * A squash by git or by a forge moves trailers into the body, and git indents them there. So they count anywhere, as a
 * block of lines that ends with the run's name. ashore quotes such lines in an agent's words, and a subject is one line.
 */
export const marksIn = (commit: string, message: string): Marked[] =>
  [...message.matchAll(block)].flatMap(([lines, run = '']) =>
    [...lines.matchAll(pair)].map(([, kind, task = '', hash]) => ({
      task,
      hash,
      isRevert: kind === 'Revert',
      run,
      commit,
    })),
  );

export interface Logged {
  commit: string;
  parents: string[];
  message: string;
  author: Record<`GIT_AUTHOR_${'NAME' | 'EMAIL' | 'DATE'}`, string>;
}

/** The commits of these revisions, parents first. A revision that starts with `^` excludes. */
export async function logOf(git: Git, revisions: string[], flags: string[] = []): Promise<Logged[]> {
  const format = ['--format=%H %P%n%an%n%ae%n%ad%n%B%x00', '--date=raw', '--encoding=UTF-8', '--no-commit-header'];
  const args = ['rev-list', '--topo-order', '--reverse', '--ignore-missing', ...format, ...flags, '--stdin'];
  const entries = await git.fields(args, { input: `${revisions.join('\n')}\n` });
  return entries.flatMap((entry) => {
    const [ids = '', GIT_AUTHOR_NAME = '', GIT_AUTHOR_EMAIL = '', date = '', ...lines] = entry
      .replace(/^\n/, '')
      .split('\n');
    const [commit, ...parents] = ids.split(' ').filter(Boolean);
    const author = { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE: `@${date}` };
    return commit ? { commit, parents, message: lines.join('\n'), author } : [];
  });
}

/** The marks of these revisions' commits, oldest first. */
export async function marksOn(git: Git, revisions: string[]): Promise<Marked[]> {
  const commits = await logOf(git, revisions, ['--fixed-strings', '--grep=Ashore-Run: ']);
  return commits.flatMap(({ commit, message }) => marksIn(commit, message));
}
