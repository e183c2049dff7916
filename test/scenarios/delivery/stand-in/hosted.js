import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { GraphqlError } from './answers.js';
import { Issue } from './issue.js';
import { Pull } from './pull.js';

const closingWords = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)\b/gi;

/** A public repository. It is a bare one on disk, in which pull requests are really merged. */
export class Hosted {
  pulls = [];
  issues = [];
  forks = [];
  labels = ['ashore'];
  hasIssues = true;
  isArchived = false;
  /** Older servers have no dependencies between issues. */
  hasDependencies = true;
  /** The name under which it is now found, if it was renamed after its remote was added. */
  renamedTo;
  /** Each user's role, as GraphQL spells it. One who is not listed does not exist. */
  permissions = { bot: 'WRITE', owner: 'ADMIN', mate: 'WRITE', stranger: 'READ' };
  /** What branch protection answers to a merge, if anything. */
  refusal;
  /** The runs of GitHub's own checks on a commit, so each push starts anew. See `ran`. */
  checksOn = (commit, _pull) => this.runs.filter((run) => run.commit === commit);
  /** The runs that `addRun` has made. */
  runs = [];
  /** The names of the checks that main's protection requires, and those that a ruleset does. */
  required = { byProtection: [], byRuleset: [] };
  /** The check runs of each pull request that was merged before the test began. */
  earlier = [[]];

  constructor({ repo, clock }, { origin, owner, name, parent }) {
    const folder = join(repo.scratch, parent ? `${owner}-${name}` : name);
    Object.assign(this, { repo, clock, owner, name, parent, bare: `${folder}.git`, clone: `${folder}-clone` });
    Object.assign(this, { fullName: `${owner}/${name}`, url: `${origin}/${owner}/${name}` });
  }

  /** The role of ashore's login. */
  get permission() {
    return this.permissions.bot;
  }

  set permission(role) {
    this.permissions.bot = role;
  }

  git(...args) {
    return this.repo.git('--git-dir', this.bare, ...args);
  }

  has(branch) {
    return existsSync(join(this.bare, 'refs/heads', branch));
  }

  /** Read from its file, since every request needs one and starting git costs more than the rest of the answer. */
  tipOf(branch) {
    return readFileSync(join(this.bare, 'refs/heads', branch), 'utf8').trim();
  }

  async branches() {
    return (await this.git('for-each-ref', '--format=%(refname:short)', 'refs/heads')).split('\n');
  }

  async filesOn(ref) {
    return (await this.git('ls-tree', '-r', '--name-only', ref)).split('\n');
  }

  #inClone(script) {
    return this.repo.sh(`[ -d '${this.clone}' ] || git clone -q '${this.bare}' '${this.clone}'
      cd '${this.clone}'; git fetch -qp
      ${script}`);
  }

  /** Somebody else changes a branch with this script, and pushes. A new branch starts at main. It gives their commit. */
  push(branch, script) {
    return this.#inClone(`git checkout -q --detach 'origin/${this.has(branch) ? branch : 'main'}'
      ${script}
      git add -A; git diff --cached --quiet || git commit -qm 'By hand'
      git push -q origin 'HEAD:refs/heads/${branch}'; git rev-parse HEAD`);
  }

  async deleteBranch(branch) {
    this.refresh();
    await this.git('update-ref', '-d', `refs/heads/${branch}`);
    (this.parent ?? this).refresh();
  }

  refresh() {
    for (const pull of this.pulls) pull.refresh();
  }

  pull(title) {
    return this.pulls.findLast((each) => each.title === title);
  }

  /** An issue or a pull request. */
  numbered(number) {
    return [...this.pulls, ...this.issues].find((each) => each.number === Number(number));
  }

  openIssue(given) {
    this.issues.push(new Issue(this, 'issues', given));
    return this.issues.at(-1);
  }

  /** Opens a pull request from a branch of the repository `from`. */
  create({ headRefName, baseRefName = 'main', from = this, ...words }) {
    const isSame = (each) => each.from === from && each.headRefName === headRefName && each.baseRefName === baseRefName;
    if (this.pulls.some((each) => isSame(each) && each.state === 'OPEN'))
      throw new GraphqlError('UNPROCESSABLE', `A pull request already exists for ${from.owner}:${headRefName}.`);
    if (!from.has(headRefName)) throw new GraphqlError('UNPROCESSABLE', 'Head ref must be a branch');
    if (!this.has(baseRefName)) throw new GraphqlError('UNPROCESSABLE', 'Base ref must be a branch');
    if (from.tipOf(headRefName) === this.tipOf(baseRefName))
      throw new GraphqlError('UNPROCESSABLE', `No commits between ${baseRefName} and ${headRefName}`);
    this.pulls.push(new Pull(this, from, { headRefName, baseRefName, ...words }));
    return this.pulls.at(-1);
  }

  /** Takes a run from `ran`, in place of an earlier one of its name. With a `workflow`, Actions made it, and it may have a `log`. */
  addRun(commit, run) {
    const startedAt = this.clock.tick();
    const times = run.name ? { startedAt, completedAt: run.conclusion ? startedAt : null } : { createdAt: startedAt };
    this.runs = this.runs.filter(
      (each) => each.commit !== commit || each.name !== run.name || each.context !== run.context,
    );
    this.runs.push({ commit, databaseId: this.clock.nextId(), ...times, ...run });
    return this.runs.at(-1);
  }

  async #commitFor(pull, method, base, head, { commitHeadline, commitBody = '' }) {
    if (method === 'REBASE') {
      return this.#inClone(`git fetch -q '${pull.from.bare}' '${pull.headRefName}'; git checkout -q --detach ${head}
        git -c user.name=GitHub rebase -q --force-rebase ${base}
        git push -qf origin HEAD:refs/pull/${pull.number}/merge; git rev-parse HEAD`);
    }
    const tree = await this.git('merge-tree', '--write-tree', base, head);
    const parents = (method === 'MERGE' ? [base, head] : [base]).flatMap((each) => ['-p', each]);
    const message = `${commitHeadline ?? `${pull.title} (#${pull.number})`}\n\n${commitBody}`;
    return this.git('commit-tree', ...parents, '-m', message.trim(), tree);
  }

  async merge(pull, method = 'SQUASH', how = {}) {
    const [base, head] = [this.tipOf(pull.baseRefName), pull.from.tipOf(pull.headRefName)];
    if (pull.from !== this) await this.git('fetch', '-q', pull.from.bare, pull.headRefName);
    const oid = await this.#commitFor(pull, method, base, head, how);
    await this.git('update-ref', `refs/heads/${pull.baseRefName}`, oid, base);
    Object.assign(pull, { state: 'MERGED', mergeCommit: { oid }, headRefOid: head });
    pull.touch();
    const closed = pull.baseRefName === 'main' ? [...pull.body.matchAll(closingWords)] : [];
    for (const [, number] of closed) this.issues.find((each) => each.number === Number(number))?.close(how.by);
    return oid;
  }
}
