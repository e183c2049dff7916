import { ownerOf } from '../../dist/machines/keys.js';
import { followedBy, isFollowUpName } from '../../dist/machines/task/follow-up.js';
import { forgeOf } from './fakes/base.js';
import { lineOf } from './fakes/pull-branches.js';
import { threadOf } from './fakes/reviewers.js';

/** A look follows each step of a turn, and whatever another task does may call for a turn. Beyond these, one a poll. */
const [spareLooks, shortestPoll] = [20, 2000];

/** What ashore promises of the pull requests of one repository. */
export class PullGuarantees {
  #pulls = new Map();
  /** The branch of each owner's latest pull request. */
  #branches = new Map();

  constructor(sim) {
    this.sim = sim;
  }

  #of(branch) {
    if (!this.#pulls.has(branch))
      this.#pulls.set(branch, {
        /** The commits that teammates have pushed. */
        theirs: new Set(),
        /** By comment, the round that gave it to an agent. */
        given: new Map(),
        /** The comments that a round has taken up, and those of them that have since been left to a person. */
        gathered: new Set(),
        handedOver: new Set(),
        /** By file that an agent has left, its round. */
        traces: new Map(),
        /** The rounds that were paid for since a person last stepped in. */
        paid: { conflicts: new Set(), feedback: new Set() },
        mostRounds: 0,
      });
    return this.#pulls.get(branch);
  }

  get #open() {
    return [...forgeOf(this.sim.git).pulls].filter(([, { state }]) => state === 'open');
  }

  /** Those whose change has not reached the base some other way, as through `finish`. */
  get #awaited() {
    const { arrived, landed } = forgeOf(this.sim.git);
    return this.#open.filter(([branch]) => !arrived.has(landed.get(branch)));
  }

  ownerOf(branch) {
    return this.#of(branch).owner;
  }

  personStepsIn(branch) {
    for (const rounds of Object.values(this.#of(branch).paid)) rounds.clear();
  }

  #handOver(branch) {
    const { gathered, handedOver } = this.#of(branch);
    for (const id of gathered) handedOver.add(id);
  }

  teammatePushed(branch, commit) {
    this.#of(branch).theirs.add(commit);
    this.personStepsIn(branch);
  }

  /** Closing ends the round, and its comments are taken up again if the pull request is reopened. */
  wasClosed(branch) {
    this.#of(branch).mayRepeat = new Set(threadOf(this.sim.git, branch).comments);
    this.personStepsIn(branch);
  }

  /** A command is on its way, and may take effect though it is never acknowledged. */
  isCommanded({ type, task }) {
    for (const [owner, branch] of this.#branches) {
      if (task !== undefined && !(isFollowUpName(task) && followedBy(task) === owner)) continue;
      if (/^(retry|claim|waive|skip)$/.test(type)) this.personStepsIn(branch);
      if (type === 'skip') this.#handOver(branch);
    }
  }

  isLookedAt(branch, life, seen, owner) {
    const { timeline } = this.sim;
    const pull = this.#of(branch);
    this.#branches.set(owner, branch);
    pull.mostRounds = Math.max(pull.mostRounds, seen.survey?.answerer?.rounds ?? 0);
    const what = JSON.stringify(seen);
    if (pull.looks?.what !== what || pull.looks.life !== life.id)
      pull.looks = { what, life: life.id, since: timeline.now, count: 0 };
    const allowed = spareLooks + (timeline.now - pull.looks.since) / shortestPoll;
    this.sim.require(++pull.looks.count <= allowed, `the engine spins: ${branch} is looked at again and again`);
  }

  isOpened(owner, branch) {
    const { sim } = this;
    this.#of(branch).owner = owner;
    const [other] = this.#awaited.find(([each]) => this.#of(each).owner === owner) ?? [];
    sim.require(!other || sim.wasDamaged, `${owner} has two pull requests: ${other} and ${branch}`);
  }

  isForced(key, branch, head, replaces) {
    const { sim } = this;
    const theirs = lineOf(sim.git, head).find((commit) => this.#of(branch).theirs.has(commit));
    sim.note('pull request rebuilt', branch);
    sim.require(replaces === head, `${key} pushed over ${head}, and was to replace ${replaces}`);
    sim.require(!theirs, `${key} forced a push over a teammate's ${theirs}`);
  }

  isBasedOn(branch, base) {
    const exists = base === 'base' || forgeOf(this.sim.git).heads.has(base);
    this.sim.require(exists, `${branch} was based on ${base}, which is deleted`);
  }

  isGivenUp(key, branch) {
    const { arrived, landed } = forgeOf(this.sim.git);
    this.sim.require(arrived.has(landed.get(branch)), `${key} closed ${branch}, whose work the base lacks`);
  }

  isDeleted(key, branch) {
    const { sim } = this;
    const [child] = this.#open.find(([, { base }]) => base === branch) ?? [];
    sim.require(!child, `${key} deleted ${branch}, on which ${child} is based`);
  }

  areGathered(branch, ids) {
    for (const id of ids) this.#of(branch).gathered.add(id);
  }

  /** An executor starts. A follow-up's prompt is made from its round. */
  agentStarts(key) {
    const { sim } = this;
    const { round } = sim.plan.tasks.find(({ id }) => id === ownerOf(key));
    if (!round || sim.wasDamaged) return;
    const branch = round.url ?? this.#branches.get(followedBy(ownerOf(key)));
    const { given, paid, mostRounds, mayRepeat } = this.#of(branch);
    for (const { id } of round.findings.filter(({ source }) => source === 'comment' || source === 'ci')) {
      const isFirst = (given.get(id) ?? round.key) === round.key || (mayRepeat && id.startsWith('check-'));
      // A round that took over from a blocked one starts only when a person retries it.
      const isAskedFor = round.held !== undefined || mayRepeat?.has(id);
      sim.require(isFirst || isAskedFor, `${id} was given to an agent in ${given.get(id)} and in ${round.key}`);
      given.set(id, round.key);
    }
    const rounds = paid[round.covers.every((id) => id.startsWith('conflict-')) ? 'conflicts' : 'feedback'];
    rounds.add(round.key);
    sim.require(rounds.size <= mostRounds, `${branch} had ${rounds.size} rounds, and ${mostRounds} are allowed`);
  }

  agentLeft(task, trace) {
    const round = this.sim.plan.tasks.find(({ id }) => id === task)?.round;
    if (!round?.url) return;
    const { traces, given } = this.#of(round.url);
    if (!trace.startsWith('trace-hand-')) traces.set(trace, round.key);
    // A person has taken over from a blocked round, whose work was given up when the pull request changed.
    else if (round.held) for (const { id } of round.findings) given.set(id, round.key);
  }

  isPosted(branch, [kind, , ...covers], earlier) {
    const { sim } = this;
    sim.note(`${kind} on a pull request`, covers.join());
    if (kind === 'call') return this.#handOver(branch);
    if (sim.wasDamaged) return;
    const { given, traces } = this.#of(branch);
    const files = sim.git.filesAt(forgeOf(sim.git).pulls.get(branch).head);
    for (const id of covers) {
      sim.require(!earlier.flat().includes(id), `${id} was replied to twice`);
      const [unpushed] = [...traces].find(([trace, round]) => round === given.get(id) && !(trace in files)) ?? [];
      sim.require(!unpushed, `${id} was replied to before the work ${unpushed} was pushed`);
    }
  }

  /** The comments that have no reply, and that no person has been called for or has taken over. */
  owedOn(branch) {
    const { comments, marks, hasAnswerer } = threadOf(this.sim.git, branch);
    const { gathered, handedOver } = this.#of(branch);
    const isExcused = (id) => handedOver.has(id) || (this.sim.wasDamaged && gathered.has(id));
    return hasAnswerer ? comments.filter((id) => !marks.flat().includes(id) && !isExcused(id)) : [];
  }

  /** What must yet happen in the calm. */
  outstanding() {
    const { git, wasDamaged } = this.sim;
    return this.#awaited.flatMap(([branch]) => {
      const [{ owner }, [comment]] = [this.#of(branch), this.owedOn(branch)];
      if (owner && git.landingsOf(owner)[0] !== forgeOf(git).landed.get(branch))
        return wasDamaged ? [] : `${branch} stays open, and its task is off the branch`;
      if (comment) return `${comment} on ${branch} is never answered`;
      return owner ? `${branch} is never merged` : [];
    });
  }
}
