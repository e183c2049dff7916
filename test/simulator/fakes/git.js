import { MemoryGit } from '../../../dist/testing/memory/git.js';

/** A repository whose objects have short names, such as `commit7`, for a trace that can be read. */
export class FakeGit extends MemoryGit {
  /** The hash in each landed commit's trailer. */
  hashes = new Map();
  /** Commits whose task's id has since been given to other work. */
  superseded = new Set();

  constructor(timeline) {
    super(timeline, { readme: 'base' }, (kind, count) => kind + count);
  }

  commitsOf(task, tip) {
    return super.commitsOf(task, tip).filter((commit) => !this.superseded.has(commit));
  }
}
