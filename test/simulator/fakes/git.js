export const markers = '<<<<<<<';

/** A repository. A tree is an object from paths to contents, and a commit has one parent. */
export class FakeGit {
  /** The integration branch's tip, once there is a branch. */
  tip;
  isCheckedOut = false;
  /** Work by the key that saved it, oldest first. */
  refs = new Map();
  /** The hash in each landed commit's trailer. */
  hashes = new Map();
  /** Commits whose task's id has since been given to other work. */
  superseded = new Set();
  #objects = new Map();
  #names = new Map();

  constructor(timeline) {
    this.timeline = timeline;
    this.base = this.commit({ readme: 'base' }, null, null).commit;
  }

  #store(kind, content, value) {
    if (!this.#names.has(content)) {
      this.#names.set(content, kind + this.#names.size);
      this.#objects.set(this.#names.get(content), value);
    }
    return this.#names.get(content);
  }

  treeOf(files) {
    const paths = Object.keys(files).sort();
    return this.#store('tree', paths.map((path) => `${path}=${files[path]}`).join(), { ...files });
  }

  /** As in git, the same commit made twice in one second has one name. */
  commit(files, parent, task, isRevert) {
    const tree = this.treeOf(files);
    const second = Math.floor(this.timeline.now / 1000);
    const commit = this.#store('commit', `${tree} ${parent} ${task} ${isRevert} ${second}`, {
      tree,
      parent,
      task,
      isRevert,
    });
    return { commit, tree, base: parent, baseTree: parent && this.read(parent).tree, isRevert };
  }

  read(name) {
    if (!this.#objects.has(name)) throw new Error(`${name} is not in the repository`);
    return this.#objects.get(name);
  }

  filesAt(commit) {
    return { ...this.read(this.read(commit).tree) };
  }

  startAt(commit) {
    const { tree } = this.read(commit);
    return { commit, tree, base: commit, baseTree: tree };
  }

  /** Newest first. */
  history(commit = this.tip) {
    return commit ? [commit, ...this.history(this.read(commit).parent)] : [];
  }

  /** The task's commits and their reverts, newest first. */
  commitsOf(task, tip = this.tip) {
    return this.history(tip).filter((commit) => this.read(commit).task === task && !this.superseded.has(commit));
  }

  /** Those since it was last reverted. */
  landingsOf(task, tip = this.tip) {
    const commits = this.commitsOf(task, tip);
    const revert = commits.findIndex((commit) => this.read(commit).isRevert);
    return revert < 0 ? commits : commits.slice(0, revert);
  }

  changedBy(commit) {
    const [before, after] = [this.filesAt(this.read(commit).parent), this.filesAt(commit)];
    return Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
  }

  /** The same for the same change on any base. */
  patchOf({ commit }, generated) {
    const files = this.filesAt(commit);
    const paths = this.changedBy(commit).filter((path) => !(path in generated));
    return this.treeOf(Object.fromEntries(paths.map((path) => [path, files[path]])));
  }

  /** The commit's change on top of `onto`, with markers where both changed a file. */
  merge(commit, onto) {
    const [before, mine, files] = [this.read(commit).parent, commit, onto].map((each) => this.filesAt(each));
    const conflicted = [];
    for (const path of this.changedBy(commit)) {
      if (files[path] !== before[path] && files[path] !== mine[path]) conflicted.push(path);
      if (conflicted.includes(path)) files[path] = markers;
      else if (path in mine) files[path] = mine[path];
      else delete files[path];
    }
    return { files, conflicted };
  }
}
