import type { Work } from '../../machines/values.js';

const kept = 1000;

/** The last commits that this process made. A commit never changes, so git need not be asked about them. */
export class RecentCommits {
  readonly #commits = new Map<string, Work>();

  add(work: Work): void {
    this.#commits.set(work.commit, work);
    const [oldest] = this.#commits.keys();
    if (oldest && this.#commits.size > kept) this.#commits.delete(oldest);
  }

  startAt(commit: string): Work | undefined {
    const tree = this.#commits.get(commit)?.tree;
    return tree === undefined ? undefined : { commit, tree, base: commit, baseTree: tree };
  }

  /** False only means that the ancestry is not known here. */
  descends(commit: string, ancestor: string): boolean {
    let at: string | undefined = commit;
    while (at !== undefined && at !== ancestor) at = this.#commits.get(at)?.base;
    return at === ancestor;
  }
}
