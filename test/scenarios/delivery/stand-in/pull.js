import { existsSync } from 'node:fs';
import { HttpError } from './answers.js';
import { Issue } from './issue.js';

const invalid = (message) => new HttpError(422, 'Validation Failed', [{ code: 'custom', message }]);

export class Pull extends Issue {
  mergeCommit = null;
  reviews = [];
  /** The comments on lines. A thread's first one says whether it `isResolved`. One `isOutdated` once its line changes. */
  remarks = [];
  #from;

  /** `from` is the repository that has the head branch. */
  constructor(hosted, from, { headRefName, baseRefName, ...words }) {
    super(hosted, 'pull', words);
    this.#from = from;
    Object.assign(this, { headRefName, baseRefName, headRefOid: from.tipOf(headRefName) });
    Object.assign(this, { isCrossRepository: from !== hosted, headRepositoryOwner: { login: from.owner } });
  }

  get from() {
    return this.#from;
  }

  #hasBranches() {
    return this.from.has(this.headRefName) && this.hosted.has(this.baseRefName);
  }

  /** Catches up with pushes. GitHub closes a pull request if either of its branches is deleted. */
  refresh() {
    // A test takes the repository away to cut git off, which deletes no branch.
    if (this.state !== 'OPEN' || !existsSync(this.hosted.bare)) return;
    if (!this.#hasBranches()) return this.close();
    const tip = this.from.tipOf(this.headRefName);
    if (tip !== this.headRefOid) this.touch();
    this.headRefOid = tip;
  }

  reopen(by) {
    if (!this.#hasBranches()) throw invalid('state cannot be changed. A branch has been deleted.');
    super.reopen(by);
  }

  retarget(base) {
    if (this.state !== 'OPEN') throw invalid('Cannot change the base branch of a closed pull request.');
    if (!this.hosted.has(base)) throw invalid(`Proposed base branch '${base}' was not found`);
    this.baseRefName = base;
    this.touch();
  }

  /** `state` is GitHub's. A remark is `{ file, line, body }`, with `to` if it replies to another. */
  review({ by = 'owner', state = 'COMMENTED', body = '', remarks = [] }) {
    const { clock } = this.hosted;
    const id = clock.nextId();
    const review = { id, author: by, body, url: `${this.url}#pullrequestreview-${id}`, state: 'PENDING' };
    review.remarks = remarks.map((remark) => {
      const id = clock.nextId();
      return { ...remark, id, author: by, url: `${this.url}#discussion_r${id}`, review };
    });
    this.reviews.push(review);
    this.remarks.push(...review.remarks);
    if (state !== 'PENDING') this.submit(review, state);
    return review;
  }

  submit(review, state) {
    Object.assign(review, { state, submittedAt: this.touch() });
  }
}
