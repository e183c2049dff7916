import { hashOf } from '../../dist/actors/git/trailers.js';
import { isSyncName } from '../../dist/machines/task/sync.js';
import { forgeOf } from './fakes/base.js';

/** What ashore promises of work that reaches one repository's base. */
export class DeliveryGuarantees {
  /** The landed commits that a wave's review has seen, and by wave those that its current review is about. */
  #reviewed = new Set();
  #gathered = new Map();

  constructor(sim) {
    this.sim = sim;
  }

  /** An earlier run has delivered the task. */
  wasDeliveredBefore(task) {
    const { git } = this.sim;
    git.base = git.commit({ ...git.filesAt(git.base), [task.id]: 'earlier' }, git.base, task.id).commit;
    git.hashes.set(git.base, hashOf(task));
  }

  isDelivered(id) {
    const { git } = this.sim;
    const [commit] = git.landingsOf(id, git.tip ?? git.base);
    return commit !== undefined && forgeOf(git).arrived.has(commit);
  }

  #isDone(id) {
    const { git, plan } = this.sim;
    const task = plan.tasks.find((each) => each.id === id);
    const [commit] = git.landingsOf(id, git.tip ?? git.base);
    return task && !isSyncName(id) && this.isDelivered(id) && git.hashes.get(commit) === hashOf(task);
  }

  /** No task is paid for again once it is delivered. */
  isPaidFor(id, key) {
    this.sim.require(!this.#isDone(id), `${key} was paid for, though the base has ${id}`);
  }

  /** The id stands for new work from now on, so its commits so far are another task's. */
  isRenewed(id) {
    const { git } = this.sim;
    // A record that was lost no longer says which prompt landed, so git is asked again.
    if (this.sim.wasDamaged && this.#isDone(id)) return;
    this.sim.require(!this.#isDone(id), `${id} was started over, though the base has its work`);
    for (const commit of git.commitsOf(id, git.tip ?? git.base)) git.superseded.add(commit);
  }

  waveIsGathered(name) {
    this.#gathered.set(name, this.sim.git.history());
  }

  waveIsJudged(name, isOfWave) {
    for (const commit of this.#gathered.get(name) ?? []) if (isOfWave(commit)) this.#reviewed.add(commit);
  }

  /** The tasks that this tip of the integration branch would bring to the base. */
  tasksBroughtBy(tip) {
    const { git, plan, wasDamaged } = this.sim;
    const isNew = (commit) => commit !== undefined && !forgeOf(git).arrived.has(commit);
    const tasks = plan.tasks.filter(({ id }) => !isSyncName(id) && isNew(git.landingsOf(id, tip)[0]));
    for (const { id, wave } of plan.waveReview && !wasDamaged ? tasks : []) {
      const isOwed = wave !== undefined && !this.#reviewed.has(git.landingsOf(id, tip)[0]);
      this.sim.require(!isOwed, `${id} was delivered before the review of its wave`);
    }
    return tasks;
  }
}
