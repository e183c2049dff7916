import { theSource } from '../../dist/engine/source/news.js';
import { issueName, ownerOf } from '../../dist/machines/keys.js';
import { forgeOf } from './fakes/base.js';

/** What ashore promises of the tasks that come from a source. */
export class SourceGuarantees {
  /** The issues that a person has withdrawn before their work was merged. */
  #withdrawn = new Set();

  constructor(sim) {
    this.sim = sim;
  }

  #isMerged(id) {
    return this.sim.repositories.of(id).guarantees.deliveries.isDelivered(id);
  }

  /** Withdrawing an issue takes back the work that builds on it too. */
  #hasLostFooting(issue) {
    return this.#withdrawn.has(issue.id) || issue.blockers.some((other) => this.#hasLostFooting(other));
  }

  isWithdrawn(id) {
    if (!this.#isMerged(id)) this.#withdrawn.add(id);
  }

  wasWithdrawn(id) {
    return this.#withdrawn.has(id);
  }

  isMerging(key) {
    const { wanted, obeyed } = this.sim.audit.machine(`issue/${issueName(ownerOf(key))}`)?.context ?? {};
    this.sim.require(wanted !== null || obeyed !== null, `${key} merged the work of an issue that was withdrawn`);
  }

  /** A task's record has become durable. */
  taskMoves(id, { type, by, halt } = {}) {
    const { sim } = this;
    if ((halt?.by ?? by) !== theSource || !/^(halt|revert)$/.test(type)) return;
    const what = type === 'halt' ? 'cancelled' : 'reverted';
    sim.note(`task ${what} by its source`, id);
    // A lost record may hide that the task has landed.
    const isExcused = sim.wasDamaged && this.#isMerged(id);
    sim.require(
      this.#hasLostFooting(sim.issues.get(id)) || isExcused,
      `${id} was ${what}, and nobody withdrew its issue before the merge`,
    );
    if (type === 'revert') sim.guarantees.revertIsAsked(id);
  }

  agentIsTold(key, notes) {
    const replies = notes.flatMap(({ text }) => text.match(/^reply \d+$/gm) ?? []);
    this.sim.require(new Set(replies).size === replies.length, `${key} got one reply as the answer to two questions`);
  }

  isClosed(id) {
    const { git } = this.sim;
    const hasArrived = git.commitsOf(id).some((commit) => forgeOf(git).arrived.has(commit));
    this.sim.note('issue closed', id);
    this.sim.require(hasArrived, `${id} was closed before its work was merged`);
  }

  /** What must yet happen in the calm. */
  outstanding() {
    const { issues, audit } = this.sim;
    return issues.all.flatMap(({ id, isFinished }) => {
      if (isFinished) return [];
      if (!audit.machine(`task/${id}`)) return `${id} never becomes a task`;
      return this.#isMerged(id) ? `${id} is merged, and never closed` : [];
    });
  }
}
