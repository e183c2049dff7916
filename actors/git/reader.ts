import { borrowedRefsOf, refsOf } from './commits.js';
import type { Git } from './git.js';

export async function listRefs(git: Git, prefix: string): Promise<Array<{ ref: string; commit: string }>> {
  const text = await git.text(['for-each-ref', '--format=%(objectname) %(refname)', prefix]);
  return [...text.matchAll(/^(\S+) (.+)$/gm)].map(([, commit = '', ref = '']) => ({ ref, commit }));
}

/** The commits that are under the run's refs for good. */
export async function keptCommits(git: Git, run: string): Promise<Set<string>> {
  const refs = await listRefs(git, refsOf(run));
  return new Set(refs.flatMap(({ ref, commit }) => (ref.startsWith(borrowedRefsOf(run)) ? [] : commit)));
}

/** The placeholder for a trailer's values in a `--format`. */
export const trailerFormat = (key: string) => `%(trailers:key=${key},valueonly,separator=%x2c)`;

/** The commits in a range whose trailers name a task of this run, newest first. */
export async function taskCommits(git: Git, run: string, range: string, paths: string[] = []) {
  const format = `--format=%H ${trailerFormat('Ashore-Run')} ${trailerFormat('Ashore-Task')}`;
  const pathspecs = paths.map((path) => `:(literal)${path}`);
  const text = await git.read(['log', '--no-show-signature', format, range, '--', ...pathspecs]);
  return [...text.matchAll(/^(\S+) (\S+) (\S+)$/gm)].flatMap(([, commit = '', name, task = '']) =>
    name === run ? { commit, task } : [],
  );
}
