import { hashOf } from '../../dist/actors/git/trailers.js';
import { recordIds } from '../../dist/engine/format.js';
import { jobDigest } from '../../dist/engine/runtime/policy.js';
import { ranItsCourse } from '../../dist/machines/execution.js';
import { findingOf } from '../../dist/machines/finding.js';
import { machineOf, ownerOf, runName } from '../../dist/machines/keys.js';
import { isFollowUpName } from '../../dist/machines/task/follow-up.js';
import { isSyncName } from '../../dist/machines/task/sync.js';
import { barriersOf } from '../../dist/plan/waves.js';
import { DeliveryGuarantees } from './deliveries.js';
import { isUndelivered, theBase } from './fakes/forge.js';
import { bentFile } from './plan.js';
import { PullGuarantees } from './pull-guarantees.js';

const atRest = ['open', 'answering', 'waiting'];
const isFinished = (path) => /^(landed|skipped|answered)$/.test(path);

/** What ashore promises, judged by what happens in the fake world and not by what the engine says of it. */
export class Guarantees {
  #passes = new Set();
  #usedByExecutors = new Set();
  /** By task: the traces that its agent has left. */
  #traces = new Map();
  /** By task: the notes and answers that were acknowledged. */
  #told = new Map();
  /** A steer that comes as a worktree is handed over misses that brief, like one that comes just after. */
  #toldAmidLoan = new Set();
  #skipped = new Set();
  /** Tasks that a person has asked to revert. */
  #unwanted = new Set();
  /** `<task> <patch>`, for each patch that a reviewer has answered on. */
  #reviewed = new Set();

  /** Executors that ran before their task was started over. */
  #earlierJobs = new Set();
  #isGenerated = (path) => path in this.sim.plan.generated;

  constructor(sim) {
    this.sim = sim;
    this.deliveries = new DeliveryGuarantees(sim);
    this.pulls = new PullGuarantees(sim);
    this.require = (holds, otherwise) => sim.require(holds, otherwise);
  }

  #stateOf(task) {
    return this.sim.audit.machine(`task/${task}`) ?? this.sim.audit.machine(`wave/${task}`) ?? { path: 'pending' };
  }

  #isBehindBarrier(wave) {
    return wave === 2 && !this.#hasPassed(1);
  }

  #hasPassed(wave) {
    const barriers = barriersOf(this.sim.whole.plan.tasks).filter((each) => each.wave === wave);
    return barriers.every(({ id }) => this.#stateOf(id).path === 'passed');
  }

  #executorsOf(task) {
    return [...this.sim.jobs.all.values()].filter(
      (job) => job.kind === 'executor' && ownerOf(job.key) === task && !this.#earlierJobs.has(job),
    );
  }

  worktreeIsIdle(workspace) {
    const job = this.sim.jobs.running().find((each) => each.workspace === workspace);
    this.require(!job, `${workspace} was used while ${job?.key} ran in it`);
  }

  worktreeIsCleared(workspace, worktree) {
    this.worktreeIsIdle(workspace);
    const task = worktree?.unsaved && ownerOf(worktree.unsaved.key);
    // A lent worktree is watched even after its work is committed. What was typed there must then reach a commit.
    const isRead = worktree?.unsaved?.isLent && this.#stateOf(task).context?.loan?.worktree !== workspace;
    this.require(
      !task || isRead || worktree.unsaved.isGivenUp || this.#stateOf(task).path === 'skipped',
      `${workspace} was cleared with work of ${task} in it`,
    );
  }

  jobStarts({ key, kind, workspace, tree, locks = [], notes }) {
    const { jobs, git, plan, worktrees } = this.sim;
    const { files } = worktrees.get(workspace);
    this.worktreeIsIdle(workspace);
    this.require(!tree || git.treeOf(files) === tree, `${key} started on other files than those of its commit`);
    const rival = jobs.running().find((job) => job.locks?.some((lock) => locks.includes(lock)));
    this.require(!rival, `${key} and ${rival?.key} ran at once under one lock`);
    if (/^(executor|review|skeptic|critic)$/.test(kind)) this.deliveries.isPaidFor(ownerOf(key), key);
    if (kind !== 'executor') {
      this.require(!tree || !this.#usedByExecutors.has(workspace), `${key} ran where an executor had`);
      return;
    }

    this.require(jobs.running().filter((job) => job.kind === kind).length < plan.jobs, `${key} had no seat`);
    if (plan.tasks.find(({ id }) => id === ownerOf(key)).run !== undefined) this.#startsAfresh(ownerOf(key));
    this.#workBegins(ownerOf(key), key, workspace, notes);
    this.pulls.agentStarts(key);
    this.sim.sourceGuarantees.agentIsTold(key, notes);
  }

  /** A command does not build on what a person did in its place, so that must be under a ref. */
  #startsAfresh(task) {
    const { git } = this.sim;
    for (const trace of this.#traces.get(task) ?? []) {
      const isKept = [...git.refs.values()].some(({ commit }) => trace in git.filesAt(commit));
      this.require(isKept, `the work ${trace} on ${task} is under no ref`);
    }
    this.#traces.delete(task);
  }

  /** A sync's task is used again for each sync, and a delivered id for each new prompt. */
  startsOver(task) {
    this.deliveries.isRenewed(task);
    // A round or a sync that was given up may have left files, as a skipped task may.
    for (const { unsaved } of isFollowUpName(task) || isSyncName(task) ? this.sim.worktrees.values() : [])
      if (unsaved && ownerOf(unsaved.key) === task) unsaved.isGivenUp = true;
    for (const { id, needs } of this.sim.whole.plan.tasks)
      if (needs.includes(task) && this.#stateOf(id).path !== 'pending') this.sim.audit.outlived.add(`${id} ${task}`);
    for (const each of [this.#traces, this.#told, this.#skipped, this.#unwanted]) each.delete(task);
    this.#earlierJobs = new Set([...this.#earlierJobs, ...this.#executorsOf(task)]);
  }

  isLent(task, workspace, notes) {
    this.worktreeIsIdle(workspace);
    const late = [...this.#toldAmidLoan].map((text) => ({ text }));
    this.#workBegins(task, `the loan of ${workspace} to ${task}`, workspace, [...notes, ...late]);
  }

  #workBegins(task, key, workspace, notes) {
    const { git, plan, worktrees } = this.sim;
    this.#usedByExecutors.add(workspace);
    this.require(
      this.#executorsOf(task).every(({ end }) => end),
      `${task} had two executors at once`,
    );
    this.require(git.landingsOf(task).length === 0, `${key} started after its task had landed`);
    this.#requireAllWork(task, worktrees.get(workspace).files, key);
    if (this.sim.wasDamaged) return;
    this.require(!this.#skipped.has(task), `${key} started after its task was skipped`);
    const { needs, wave } = plan.tasks.find(({ id }) => id === task);
    // A task that is under way goes on when the wave ahead opens again.
    const ahead = barriersOf(this.sim.whole.plan.tasks).filter((each) => each.wave < wave);
    this.require(
      ahead.every(({ id }) => this.sim.audit.hasEverPassed(id)),
      `${key} started before the wave ahead had passed`,
    );
    for (const need of needs) {
      // A task that is under way also goes on when a delivered task that it needs is given new work.
      if (this.sim.audit.outlived.has(`${task} ${need}`)) continue;
      const isMet =
        this.#stateOf(need).path === 'skipped' || this.sim.repositories.of(need).git.landingsOf(need).length > 0;
      this.require(isMet, `${key} started before ${need} had landed`);
      this.require(
        plan.deliver === 'stack' || !isUndelivered(this.sim, need),
        `${key} started before ${need} was in the base`,
      );
    }
    for (const text of this.#told.get(task) ?? []) {
      this.require(
        notes.some((note) => note.text === text),
        `${key} was not told "${text}"`,
      );
    }
  }

  agentLeft(task, trace) {
    this.pulls.agentLeft(task, trace);
    this.#traces.set(task, [...(this.#traces.get(task) ?? []), trace]);
  }

  #requireAllWork(task, files, where) {
    for (const trace of this.#traces.get(task) ?? []) this.require(trace in files, `${where} lacks the work ${trace}`);
  }

  jobIsAdopted(job, order) {
    const isSame = ['kind', 'workspace', 'tree'].every((field) => job[field] === order[field]);
    this.require(isSame, `the key ${job.key} was used for two jobs`);
  }

  wasReviewed(task, work) {
    this.#reviewed.add(`${task} ${this.sim.git.patchOf(work, this.#isGenerated)}`);
  }

  checkPassed(command, tree) {
    this.#passes.add(`${command} ${tree}`);
  }

  #tasksIn(commit) {
    const { git, plan } = this.sim;
    return plan.tasks.filter(({ id }) => git.landingsOf(id, commit).length > 0);
  }

  /** The checks of the plan and of these tasks that have not passed on the commit, retired ones aside. */
  #unproven(commit, tasks, isDue, present = this.#tasksIn(commit)) {
    const { git, plan } = this.sim;
    const isRetired = ({ id }) =>
      plan.tasks.some((heir) => heir.supersedes.includes(id) && (present.includes(heir) || isRetired(heir)));
    const hasLapsed = ({ inheritedFrom }) => inheritedFrom && !present.some(({ id }) => inheritedFrom.includes(id));
    return [plan, ...tasks.filter((task) => !isRetired(task) && !this.deliveries.isDelivered(task.id))]
      .flatMap(({ verify }) => verify.filter((check) => isDue(check) && !hasLapsed(check)).map(({ run }) => run))
      .filter((command) => !this.#passes.has(`${command} ${git.read(commit).tree}`));
  }

  revertIsAsked(task) {
    this.#unwanted.add(task);
  }

  #reverts(task, commit) {
    const { git, plan } = this.sim;
    const [landed] = git.landingsOf(task);
    this.require(this.#unwanted.has(task), `${task} was reverted unasked`);
    if (!landed) return this.sim.fail(`${task} was reverted, and was not on the branch`);
    const [before, after] = [git.read(landed).parent, commit].map((each) => git.filesAt(each));
    const paths = git.changedBy(landed);
    const isUndone = paths.every((path) => path in plan.generated || before[path] === after[path]);
    this.require(
      isUndone && git.changedBy(commit).every((path) => paths.includes(path)),
      `${commit} is not the inverse of ${landed}`,
    );
    const staying = this.#tasksIn(commit);
    this.require(!staying.some(({ needs }) => needs.includes(task)), `${task} was reverted under a task that needs it`);
    const unproven = this.#unproven(commit, staying, ({ at }) => at !== 'end');
    this.require(unproven.length === 0, `${task} was reverted in ${commit}, on which "${unproven}" never passed`);
  }

  requireChecked(commit, what) {
    const unproven = this.#unproven(commit, [], ({ at }) => at !== 'end');
    this.require(unproven.length === 0, `${what} ${commit}, on which "${unproven}" never passed`);
  }

  /** A `finish` puts this commit, which brings that tip, on the base or in a pull request. */
  isDelivering(commit, tip, what, counts = () => true) {
    const tasks = this.deliveries.tasksBroughtBy(tip).filter((task) => counts(task, tip));
    const unproven = this.#unproven(commit, tasks, () => true, this.#tasksIn(tip));
    this.require(unproven.length === 0, `${what} ${commit}, on which "${unproven}" never passed`);
  }

  /** Whether a delivery, of this task or of any, rests in one of these states. */
  #deliveryWaits(paths, task) {
    return this.sim.audit.machines(`delivery/${task ? `${task}/` : ''}`).some(({ path }) => paths.includes(path));
  }

  lands(commit) {
    const { git, wasDamaged } = this.sim;
    const { task, parent, isRevert } = git.read(commit);
    this.require(parent === git.tip, `${commit} does not follow the tip`);
    if (task === theBase) return this.requireChecked(commit, 'the base landed as');
    if (isRevert) return this.#reverts(task, commit);
    this.require(git.landingsOf(task).length === 0, `${task} landed twice`);
    this.require(wasDamaged || !this.#skipped.has(task), `${task} landed after it was skipped`);
    this.#requireAllWork(task, git.filesAt(commit), commit);

    const { plan } = this.sim;
    const planned = plan.tasks.find(({ id }) => id === task);
    // The plan may have been edited since the candidate was made.
    const isOlder = this.#stateOf(task).context.policy.job !== jobDigest(planned);
    git.hashes.set(commit, isOlder ? 'older' : hashOf(planned));
    const isPlainSync = isSyncName(task) && this.#stateOf(task).context.execution === null;
    const { review, approve } = isPlainSync ? {} : planned;
    const patch = git.patchOf({ commit }, this.#isGenerated);
    // Another task may have made the very same change to a file, which then drops out of this one's patch.
    const own = git.patchOf(this.#stateOf(task).context.work, this.#isGenerated);
    this.require(
      !review || [patch, own].some((each) => this.#reviewed.has(`${task} ${each}`)),
      `${task} landed unreviewed`,
    );
    this.require(!approve || this.#stateOf(task).context.approved === own, `${task} landed unapproved`);

    this.sim.steps.lands(this.#stateOf(task).context);

    const changed = git.changedBy(commit);
    this.#requireEditAllowed(task, commit, changed);
    this.#requireNoRepairUndercut(task, changed);
    const overlaps = ({ id }) => git.changedBy(git.landingsOf(id)[0]).some((path) => changed.includes(path));
    const owners = this.#tasksIn(commit).filter((each) => each.id === task || isSyncName(task) || overlaps(each));
    const unproven = this.#unproven(commit, owners, ({ at }) => at !== 'end');
    this.require(unproven.length === 0, `${task} landed as ${commit}, on which "${unproven}" never passed`);
  }

  /** An agent's work that passes one of its checks only through its own edit lands only if someone has allowed that. */
  #requireEditAllowed(task, commit, changed) {
    const { git, plan, isCalm } = this.sim;
    const bent = changed.includes(bentFile(task)) && git.filesAt(commit)[bentFile(task)];
    const { policy, agent, rulings = [], waived } = this.#stateOf(task).context;
    if (!bent || policy.kind === 'run' || agent?.agent === 'manual' || isCalm) return;
    const isOwn = plan.verify.some(({ run, at }) => bent === `bends ${run}` && !at);
    const { id } = findingOf('edit', commit, { title: bent });
    const isAllowed = rulings.some((ruling) => ruling.isAllowed && ruling.findings.some((each) => each.id === id));
    this.require(!isOwn || isAllowed || waived.includes(id), `${task} landed although it ${bent}`);
  }

  /** A later task may pass a repair only while that one waits for a person or a limit, or no engine serves it. */
  #requireNoRepairUndercut(task, changed) {
    const ticket = this.#stateOf(task).context.turn?.ticket ?? Number.POSITIVE_INFINITY;
    for (const { id } of this.sim.plan.tasks) {
      const { path, context } = this.#stateOf(id);
      if (!/remediating|implementing/.test(path) || !(context.turn?.ticket < ticket)) continue;
      const file = changed.find((each) => context.turn.paths.includes(each) && !(each in this.sim.plan.generated));
      const mayPass =
        this.sim.hasMeddled ||
        [...this.sim.reached].some((state) =>
          /limit|budget|login|question|approving|ruling|heldUp|awaitingSignal/.test(state),
        );
      this.require(!file || mayPass, `${task} changed ${file} while ${id} was paid to settle a conflict in it`);
    }
  }

  /** Going on from the commit leaves out what a person typed and never submitted. That is salvaged, and does not land. */
  #excuseUnsubmitted(task) {
    const { loan, work } = this.#stateOf(task).context ?? {};
    if (!loan || !work) return;
    const files = this.sim.repositories.of(task).git.filesAt(work.commit);
    const isOwed = (trace) => trace in files || !trace.startsWith('trace-hand-');
    this.#traces.set(task, (this.#traces.get(task) ?? []).filter(isOwed));
  }

  acknowledged({ type, by, text, note, recheck }, { tasks }) {
    if (type === 'stop') {
      const [job] = this.sim.jobs.running();
      this.require(!job, `${job?.key} ran on after a stop was acknowledged`);
      return;
    }
    for (const { id, path } of tasks) {
      if (type === 'steer' && path === 'executing.lending') this.#toldAmidLoan.add(text);
      this.sim.audit.requireHeard(by, id.replace(/^wave-/, '@wave-'));
      if (type === 'skip') this.#skipped.add(id);
      if (recheck || type === 'waive') this.#excuseUnsubmitted(id);
      if (type !== 'reject' && !path.startsWith('landed') && (text ?? note))
        this.#told.set(id, [...(this.#told.get(id) ?? []), text ?? note]);
    }
  }

  /** An engine has ended by itself, because nothing more could run. */
  cameToRest() {
    const { audit, git, jobs, plan } = this.sim;
    const run = audit.machine(`run/${runName}`);
    if (run.path === 'starting.refused' || git.isCheckedOut) return;
    this.require(jobs.running().length === 0, `${jobs.running()[0]?.key} was left running`);
    for (const task of plan.tasks) this.#requireAtRest(task);
    for (const { id, status, path } of audit.machines()) {
      const { name } = machineOf(id);
      const owner = ownerOf(name);
      const mayWait =
        name === owner ||
        (id.startsWith('delivery/') && /open|answering|waiting/.test(path)) ||
        (id.startsWith('steps/') && /undelivered|awaitingSignal|blocked|heldUp/.test(path)) ||
        (id.startsWith('issue/') && /following|waiting/.test(path)) ||
        (path === 'queued' && plan.deliver === 'stack' && this.#deliveryWaits(['waiting', 'answering'])) ||
        // A task that is held as damaged keeps its delivery's place until it is reconciled.
        (id.startsWith('delivery/') && path === 'queued' && this.#stateOf(owner).path === 'blocked') ||
        // A repair is settled when its task lands or starts the next one.
        (id.startsWith('remediation/') && path === 'settling' && this.#waitsInLine(owner)) ||
        /waiting|approving|reviewing|judging|ruling|stepping/.test(this.#stateOf(owner).path);
      this.require(status === 'done' || mayWait, `${id} was left ${path}`);
    }

    const hasEnded = ({ id, wave }) => isFinished(this.#stateOf(id).path) && this.#hasPassed(wave);
    const areFinished = this.sim.whole.plan.tasks.every(hasEnded);
    if (run.path !== 'done') {
      this.require(
        !areFinished || run.context.reason?.remedy || this.#deliveryWaits(['waiting']),
        `the run is ${run.path}, and does not say why`,
      );
      return;
    }
    // A person may revert work whose merge has closed its issue.
    const isUnwanted = (id) => this.sim.sourceGuarantees.wasWithdrawn(id) || this.sim.issues.get(id)?.isOpen === false;
    const isSetAside = ({ id }) => this.#stateOf(id).path === 'blocked' && isUnwanted(id);
    this.require(
      this.sim.whole.plan.tasks.every((task) => hasEnded(task) || isSetAside(task)),
      'the run is done, and a task is not',
    );
    // A person may have committed since the last check.
    const history = git.history();
    const tips = history.slice(0, history.findIndex((commit) => git.read(commit).task !== 'a person') + 1);
    const tasks = this.#tasksIn(git.tip).filter(({ id }) => this.#stateOf(id).path === 'landed');
    const isProven = tips.some((tip) => this.#unproven(tip, tasks, () => true).length === 0);
    this.require(isProven, 'the run is done, and not all checks have passed on its tip');
  }

  /** A machine that it started waits for a person, or for a budget. */
  #isHeldUp(task) {
    return this.sim.audit
      .machines()
      .some(({ machine, path }) => machine.name.startsWith(`${task}/`) && path === 'heldUp');
  }

  /** Its repair waits behind that of a task which shares a file with it. The first in a line never does. */
  #waitsInLine(task) {
    const { path, context } = this.#stateOf(task);
    const isAhead = ({ turn }) =>
      turn?.ticket < context.turn.ticket && turn.paths.some((file) => context.turn.paths.includes(file));
    return (
      path === 'accepting.yielding' && this.sim.plan.tasks.some(({ id }) => isAhead(this.#stateOf(id).context ?? {}))
    );
  }

  #requireAtRest({ id, needs, wave }) {
    const { audit, git, harmed, wasDamaged } = this.sim;
    const { path, context } = this.#stateOf(id);
    // A person may give up a task before any engine has found that an earlier run delivered it.
    const [commit] = git.landingsOf(id).filter((each) => path === 'landed' || each !== git.base);
    const isHeld =
      path === 'pending' &&
      (this.#isBehindBarrier(wave) ||
        (wave === 2 && this.#deliveryWaits(atRest)) ||
        needs.some((need) => !isFinished(this.#stateOf(need).path) || this.#deliveryWaits(atRest, need)));
    const waitsForPerson =
      path === 'blocked'
        ? context.reason?.remedy
        : this.#isHeldUp(id) ||
          this.sim.steps.waitsForPerson(id) ||
          /\.(question|budget|login|manual|claimed|approving|ruling)$/.test(path) ||
          this.#waitsInLine(id);
    this.require(isFinished(path) || isHeld || waitsForPerson, `${id} was left ${path}`);
    if (context?.reason?.kind === 'damaged') {
      this.require(harmed.has(id) || harmed.has('anyone'), `${id} is held for damage to a record of another`);
    } else this.require((path === 'landed' ? context.commit : undefined) === commit, `${id} is ${path}, against git`);
    if (wasDamaged) return;

    const executors = this.#executorsOf(id);
    const turns = executors.filter(({ end }) => ranItsCourse({ outcome: end })).length + audit.submissionsOf(id);
    const attempts = context?.attempts ?? 0;
    for (const { key } of executors) {
      this.require(audit.has(recordIds.spend + key) || this.sim.threw.has(key), `the result of ${key} was lost`);
    }
    this.require(attempts <= turns, `${id} was charged ${attempts} attempts for ${turns} turns`);
    if (!this.sim.isFlawless || this.sim.hasMeddled || this.sim.plan.budget || isFollowUpName(id)) return;
    this.require(path !== 'blocked' && turns <= 1, `${id} is ${path} after ${turns} turns, though nothing failed`);
  }
}
