import { GitError, type SimpleGit, simpleGit } from 'simple-git';
import type { Repository } from './repository.js';

/** For the calls that only read and print: refs, logs and diffs. */
export function gitReader({ root }: Repository): SimpleGit {
  return simpleGit({
    baseDir: root,
    // simple-git drops inherited GIT_ variables. These say where the user's settings are.
    allowEnvironment: Object.keys(process.env).filter((name) => /^GIT_(CONFIG_|EXEC_PATH$)/.test(name)),
    // Left alone, it takes a failure with nothing on standard error, even a killed git, for success.
    errors: (error, { exitCode }) =>
      error ?? (exitCode === 0 ? undefined : new GitError(undefined, `git exited with ${exitCode}`)),
  });
}

export async function listRefs(reader: SimpleGit, prefix: string): Promise<Array<{ ref: string; commit: string }>> {
  const text = await reader.raw('for-each-ref', '--format=%(objectname) %(refname)', prefix);
  return [...text.matchAll(/^(\S+) (.+)$/gm)].map(([, commit = '', ref = '']) => ({ ref, commit }));
}

export function diffOf(reader: SimpleGit, from: string, to: string): Promise<string> {
  return reader.diff(['--no-color', '--no-ext-diff', '--find-renames', from, to, '--']);
}

export interface TaskCommit {
  commit: string;
  task: string;
}

/** The commits in a range whose trailers name a task of this run, newest first. */
export async function taskCommits(
  reader: SimpleGit,
  run: string,
  range: string,
  paths: string[] = [],
): Promise<TaskCommit[]> {
  const trailer = (key: string) => `%(trailers:key=${key},valueonly,separator=%x2c)`;
  const format = `--format=%H ${trailer('Ashore-Run')} ${trailer('Ashore-Task')}`;
  const text = await reader.raw(
    'log',
    '--no-show-signature',
    format,
    range,
    '--',
    ...paths.map((path) => `:(literal)${path}`),
  );
  return [...text.matchAll(/^(\S+) (\S+) (\S+)$/gm)].flatMap(([, commit = '', name, task = '']) =>
    name === run ? { commit, task } : [],
  );
}
