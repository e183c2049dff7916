import { createHash } from 'node:crypto';
import type { Work } from '../../machines/values.js';

/** The text of each file, by its path. */
export type Files = Record<string, string>;

export interface Commit {
  tree: string;
  parent: string | null;
  task: string | null;
  isRevert?: boolean;
}

/** What a file holds after a conflict. */
export const markers = '<<<<<<<';

const asHash = (kind: string, count: number) => createHash('sha1').update(`${kind}${count}`).digest('hex');

function found<Value>(name: string, value: Value | undefined): Value {
  if (value === undefined) throw new Error(`${name} is not in the repository`);
  return value;
}

/** A repository, in which a commit has one parent. */
export class MemoryGit {
  /** The first commit. */
  readonly base: string;
  /** The integration branch's tip, once there is a branch. */
  tip: string | undefined;
  isCheckedOut = false;
  /** Work by the key that saved it, oldest first. */
  readonly refs = new Map<string, Work>();
  readonly #trees = new Map<string, Files>();
  readonly #commits = new Map<string, Commit>();
  readonly #names = new Map<string, string>();

  constructor(
    private readonly clock: { now: number },
    files: Files,
    private readonly nameOf = asHash,
  ) {
    this.base = this.#commit(this.treeOf(files), null, null);
  }

  #name(kind: string, content: string): string {
    const name = this.#names.get(content) ?? this.nameOf(kind, this.#names.size);
    this.#names.set(content, name);
    return name;
  }

  treeOf(files: Files): string {
    const paths = Object.keys(files).sort();
    const name = this.#name('tree', JSON.stringify(paths.map((path) => [path, files[path]])));
    if (!this.#trees.has(name)) this.#trees.set(name, { ...files });
    return name;
  }

  /** As in git, the same commit made twice in one second has one name. */
  #commit(tree: string, parent: string | null, task: string | null, isRevert?: boolean): string {
    const name = this.#name('commit', `${tree} ${parent} ${task} ${isRevert} ${Math.floor(this.clock.now / 1000)}`);
    this.#commits.set(name, { tree, parent, task, isRevert });
    return name;
  }

  commit(files: Files, parent: string, task: string, isRevert?: boolean): Work {
    const tree = this.treeOf(files);
    const commit = this.#commit(tree, parent, task, isRevert);
    return { commit, tree, base: parent, baseTree: this.read(parent).tree, isRevert };
  }

  read(commit: string): Commit {
    return found(commit, this.#commits.get(commit));
  }

  /** The first commit stands for its own parent. */
  parentOf(commit: string): string {
    return this.read(commit).parent ?? commit;
  }

  filesAt(commit: string): Files {
    return { ...this.#trees.get(this.read(commit).tree) };
  }

  startAt(commit: string): Work {
    const { tree } = this.read(commit);
    return { commit, tree, base: commit, baseTree: tree };
  }

  /** Newest first. */
  history(from: string | null | undefined = this.tip): string[] {
    const commits: string[] = [];
    for (let commit = from; commit; commit = this.read(commit).parent) commits.push(commit);
    return commits;
  }

  /** The task's commits and their reverts, newest first. */
  commitsOf(task: string, tip = this.tip): string[] {
    return this.history(tip).filter((commit) => this.read(commit).task === task);
  }

  /** Those since it was last reverted. */
  landingsOf(task: string, tip = this.tip): string[] {
    const commits = this.commitsOf(task, tip);
    const revert = commits.findIndex((commit) => this.read(commit).isRevert);
    return revert < 0 ? commits : commits.slice(0, revert);
  }

  changedBy(commit: string, since = this.parentOf(commit)): string[] {
    const [before, after] = [this.filesAt(since), this.filesAt(commit)];
    return Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
  }

  /** The same for the same change on any base. */
  patchOf({ commit }: Pick<Work, 'commit'>, isGenerated: (path: string) => boolean): string {
    const files = this.filesAt(commit);
    const paths = this.changedBy(commit).filter((path) => !isGenerated(path));
    return this.treeOf(Object.fromEntries(paths.map((path) => [path, files[path] ?? '\0'])));
  }

  /** The commit's change on top of `onto`, with markers where both changed a file. */
  merge(commit: string, onto: string): { files: Files; conflicted: string[] } {
    const [before, mine, files] = [this.filesAt(this.parentOf(commit)), this.filesAt(commit), this.filesAt(onto)];
    const conflicted: string[] = [];
    for (const path of this.changedBy(commit)) {
      const isConflict = files[path] !== before[path] && files[path] !== mine[path];
      if (isConflict) conflicted.push(path);
      const text = isConflict ? markers : mine[path];
      if (text === undefined) delete files[path];
      else files[path] = text;
    }
    return { files, conflicted };
  }
}
