import pLimit from 'p-limit';
import type { FinishNotes } from '../../actors/delivery/notes.js';
import type { Proposed } from '../../actors/delivery/pull-resolutions.js';
import type { Arrived } from '../../actors/delivery/shared-work.js';
import { slugOf } from '../../actors/names.js';
import type { DeliveryInput } from '../../machines/delivery/context.js';
import { deliversEachTask, isDeliveryOf } from '../../machines/delivery/standing.js';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import { deliveryName, finishName, ownerOf, runName } from '../../machines/keys.js';
import { is } from '../../machines/tags.js';
import { answererOf, isRunPullName, runPullName } from '../../machines/task/follow-up.js';
import { isSyncName } from '../../machines/task/sync.js';
import type { Plan } from '../../plan/plan.js';
import { reposOf } from '../../plan/repositories.js';
import type { Runtime } from '../runtime/runtime.js';
import type { Scheduler } from '../schedule/scheduler.js';
import { lookFor } from './look.js';
import { MergeOrder } from './merge-order.js';
import type { Outages } from './outages.js';
import { PullWatch } from './pull-watch.js';
import { arrivedIn } from './settle.js';
import { Stacks } from './stack.js';

/**
 * Starts a delivery for each landed task that is owed a pull request, and for the pull request of `finish --pr`. It gives
 * those their turns, and holds back the tasks that wait for one. All that it knows follows from snapshots.
 */
export class TaskDeliveries {
  readonly watch: PullWatch;
  readonly stacks: Stacks;
  /** A pull request must not be opened on a branch that is just being deleted. */
  readonly inStackOrder = pLimit(1);
  /** Each owner's latest delivery. */
  readonly #latest = new Map<string, string>();
  /** Tasks that have changed since they were last attended to. */
  readonly #due = new Set<string>();
  readonly #queued = new Set<string>();
  readonly #busy = new Set<string>();
  readonly #line = new MergeOrder();
  #written: Plan | undefined;

  constructor(
    private readonly uses: Runtime,
    private readonly scheduler: Scheduler,
    private readonly outages: Outages,
  ) {
    const { machines, config } = uses;
    this.stacks = new Stacks(uses, (task) => this.of(task)?.context);
    this.watch = new PullWatch(uses, outages, {
      isOpen: () => this.#isOpen,
      look: (input) => this.look(input),
      onOverdue: (key) => {
        this.#line.setBack(this.#latest.get(ownerOf(key)) ?? '');
        scheduler.dispatchSoon();
      },
    });
    machines.task.subscribe((task, state) => {
      if (isSyncName(task) && is(state, 'landed')) this.watch.progress.fire();
      this.#note(task);
    });
    scheduler.rules.push(() => this.#isOpen && (this.#attendNext() || this.#adoptRunPull() || this.#giveTurn()));
    machines.delivery.subscribe((name, state) => {
      const task = ownerOf(name);
      if (task === finishName) return;
      if (state && state.context.ticket > (this.latestOf(task)?.context.ticket ?? 0)) this.#latest.set(task, name);
      this.#queued[is(state, 'queued') ? 'add' : 'delete'](name);
      this.#busy[is(state, 'busy') ? 'add' : 'delete'](name);
      if (config.plan.deliver === 'auto' && !isRunPullName(task)) this.#line.note(name, config.repoOf(task), state);
      if (is(state, 'delivered')) this.watch.progress.fire();
      if (config.plan.deliver === 'stack' && is(state, 'open', 'pastMerging')) this.#restackOn(task);
      // The base has moved, and the lowest pull request of a stack may have to take it.
      if (config.plan.deliver === 'stack' && is(state, 'delivered')) this.watch.nudgeAll();
      this.#note(task);
    });
  }

  followPlan(): void {
    // An edited check may pass now, and an added task may need work that has been merged.
    if (this.#written !== this.uses.config.written) this.watch.nudgeAll();
    this.#written = this.uses.config.written;
    for (const task of this.uses.machines.task.states.keys()) this.#note(task);
  }

  latestOf(owner: string) {
    return this.uses.machines.delivery.states.get(this.#latest.get(owner) ?? '');
  }

  /** The delivery of the task's present landing. */
  of(task: string) {
    const [landed, delivery] = [this.uses.machines.task.contextOf(task), this.latestOf(task)];
    return landed && delivery && !delivery.context.ofRun && isDeliveryOf(landed, delivery.context)
      ? delivery
      : undefined;
  }

  #all() {
    return [...this.uses.machines.delivery.states.values()].filter(({ context }) => !context.whole && !context.ofRun);
  }

  #unfinishedIn(repo: string | undefined) {
    const { machines, config } = this.uses;
    return machines.delivery.unfinished().flatMap((name) => {
      const state = config.repoOf(name) === repo ? this.of(ownerOf(name)) : undefined;
      return state?.context.name === name ? state : [];
    });
  }

  arrived(): Arrived[] {
    return arrivedIn({ tasks: this.uses.machines.task.states, deliveries: () => this.#all() });
  }

  /** The commits of the tasks that landed before this one, and that neither the base nor its stack has. */
  landedBefore(task: string): string[] {
    const { config } = this.uses;
    const ticket = this.of(task)?.context.ticket ?? 0;
    const stack = new Set(this.stacks.downFrom(task));
    return this.#unfinishedIn(config.repoOf(task)).flatMap(({ context }) =>
      context.ticket < ticket && !context.arrival && !stack.has(ownerOf(context.name)) ? context.landed.commit : [],
    );
  }

  /** The commands that this check machine passed, or else those of the list. */
  commandsOf(check: string | null, list?: string | null): string[] {
    const name = check === null ? list : this.uses.machines.check.contextOf(check)?.chosen?.list;
    return this.uses.records.get('list', name ?? '')?.checks.map(({ run }) => run) ?? [];
  }

  notesIn(repo: string | undefined): FinishNotes {
    const { records, store, config, machines } = this.uses;
    const noteOf = <Kind extends 'pull' | 'move'>(kind: Kind) => ({
      read: () => records.get(kind, repo),
      write(note: Parameters<typeof records.put<Kind>>[2]) {
        records.put(kind, repo ?? '', note);
        return store.flushed();
      },
    });
    const unsettled = this.#all().flatMap((state) => {
      const { name, branch, number, landed } = state.context;
      const task = config.task(ownerOf(name));
      if (!task || task.repo !== repo || is(state, 'delivered')) return [];
      return { branch, number, commit: landed.commit, isAwaited: !state.isDone && this.of(task.id) === state };
    });
    const unmarked = config.plan.tasks.flatMap((task) =>
      task.repo === repo && machines.task.contextOf(task.id)?.delivered?.isUnmarked ? task.id : [],
    );
    return { pull: noteOf('pull'), move: noteOf('move'), arrived: this.arrived(), unmarked, unsettled };
  }

  /** Whether the delivery with this key may change the remote: its task is landed, and no revert is on its way. */
  isWanted(key: string): boolean {
    const task = ownerOf(key);
    return isRunPullName(task) || (this.#hasLanded(task) && key.startsWith(`${this.of(task)?.context.name}.`));
  }

  /** Whether the task has landed, and has a pull request or is owed one. */
  #hasLanded(task: string): boolean {
    const state = this.uses.machines.task.states.get(task);
    const isLanded = deliversEachTask(this.uses.config.plan) && is(state, 'landed') && state?.context.commit !== null;
    return isLanded && !isSyncName(task) && (!state?.context.delivered || this.of(task) !== undefined);
  }

  #note(task: string): void {
    const { config, machines } = this.uses;
    const [isOwed, delivery] = [this.#hasLanded(task), this.of(task)];
    // Once its pull request is open the run has done its part. Unless they are stacked on it, tasks that need it wait.
    const holdsOthers = isOwed && !is(delivery, 'delivered') && config.plan.deliver !== 'stack';
    this.scheduler.schedule.noteDelivery(task, {
      holdsOthers: holdsOthers || machines.task.contextOf(task)?.delivered?.isMissing === true,
      holdsRun: isOwed && !is(delivery, 'delivered', 'open'),
    });
    if (deliversEachTask(config.plan) && !task.includes('@')) this.#due.add(task);
  }

  /** Gives a turn to each pull request whose place in the stack this task has changed. */
  #restackOn(task: string): void {
    const own = this.of(task)?.context;
    for (const { context } of this.#unfinishedIn(this.uses.config.repoOf(task))) {
      const { survey, name } = context;
      const hasMoved = own?.arrival || survey?.base.commit !== own?.survey?.head;
      const isAbove = survey ? survey.parent === own?.branch : this.stacks.downFrom(ownerOf(name)).includes(task, 1);
      if (own && isAbove && hasMoved) this.watch.nudge(ownerOf(name));
    }
  }

  /** Nothing moves during the final checks, which would otherwise be of a tip that is no longer final. */
  get #isOpen(): boolean {
    return is(this.uses.machines.run.states.get(runName), 'scheduling') && this.uses.lifecycle.is('scheduling');
  }

  #attendNext(): boolean {
    const [task] = this.#due;
    if (task === undefined) return false;
    this.#due.delete(task);
    if (this.of(task)) return true;
    const old = this.latestOf(task);
    // One at a time, so that the old pull request is closed before there is a new one.
    if (old && !old.isDone) this.uses.machines.delivery.send(old.context.name, { type: 'outdated' });
    else if (this.#hasLanded(task)) this.#beginFor(task);
    return true;
  }

  #begin(owner: string, input: Omit<DeliveryInput, 'name' | 'ticket'>): void {
    const ticket = this.uses.records.nextTicket();
    const name = deliveryName(owner, ticket);
    this.uses.machines.delivery.wake(name, { name, ticket, ...input });
  }

  #beginFor(task: string): void {
    const { machines, config } = this.uses;
    const { commit, step = 0, checkedBy, policy, formerly } = machines.task.states.get(task)?.context ?? {};
    if (!commit) return;
    const list = machines.check.states.get(checkedBy ?? '')?.context.chosen?.list ?? null;
    // The commit's hash keeps this apart from the branch of an earlier run's task of the same name.
    const branch = `ashore/${config.plan.name}-${slugOf(formerly?.[0] ?? task).slice(0, -8)}${commit.slice(0, 8)}`;
    const infraRetries = policy?.infraRetries ?? config.plan.infraRetries;
    this.#begin(task, { landed: { commit, step, list }, branch, infraRetries });
    if (this.stacks.mergesFor(task).length > 0) for (const each of this.stacks.downFrom(task)) this.watch.nudge(each);
  }

  /** Begins to see the pull request of `finish --pr` through, if it has an agent to answer it. */
  #adoptRunPull(): boolean {
    const { config, records, machines } = this.uses;
    for (const repo of reposOf(config.plan)) {
      const note = records.get('pull', repo);
      if (!note?.pushed) continue;
      const [{ branch, base, after }, old] = [note, this.latestOf(runPullName(repo))];
      if ((old?.context.branch === branch && old.context.ofRun?.after === after) || !answererOf(config.plan, undefined))
        continue;
      if (old && !old.isDone) machines.delivery.delete(old.context.name, 'finish');
      const landed = { commit: note.pushed.tip, step: 0, list: null };
      this.#begin(runPullName(repo), {
        ofRun: { repo, base, after },
        landed,
        branch,
        infraRetries: config.plan.infraRetries,
      });
      return true;
    }
    return false;
  }

  #giveTurn(): boolean {
    const { machines } = this.uses;
    const { deliver, checkJobs, jobs } = this.uses.config.plan;
    // Each merge moves the base, and would outdate a check that another delivery made meanwhile.
    if (this.#queued.size === 0 || this.#busy.size >= (deliver === 'auto' ? 1 : (checkJobs ?? jobs))) return false;
    const waiting = [...this.#queued].flatMap((name) => machines.delivery.states.get(name)?.context ?? []);
    const isWanted = (name: string) => isRunPullName(name) || this.#hasLanded(ownerOf(name));
    const behind = this.#line.behind(isWanted);
    const lacksParent = (name: string) => this.stacks.parentsOf(ownerOf(name)).some(({ branch }) => !branch);
    const next = waiting
      .sort((a, b) => a.ticket - b.ticket)
      .find(({ name }) => isWanted(name) && !behind.has(name) && !lacksParent(name));
    if (!next) return false;
    this.watch.noteTurn(ownerOf(next.name));
    return machines.delivery.send(next.name, { type: 'turn' });
  }

  async look(input: InputOf<'survey'>): Promise<OutputOf<'survey'>> {
    if (input.whole) return this.uses.world.survey(input);
    const look = lookFor(this.uses, this.stacks, input, this.scheduler.admitsAll);
    if ('kind' in look) return look;
    const seen = await this.uses.world.survey(look);
    this.outages.note('forge', seen.kind === 'obstructed' ? seen : undefined);
    return seen;
  }

  /** The open pull requests of the repository's tasks. */
  proposedIn(repo: string | undefined): Proposed[] {
    return this.#unfinishedIn(repo).flatMap((state) => {
      const { landed, survey, ofRun, call, obstacle } = state.context;
      if (ofRun || !survey?.head || survey.pull?.state !== 'open') return [];
      const isStuck = call !== undefined || (is(state, 'obstructed') && !obstacle?.isBrief);
      // In a stack, only the lowest pull request is compared with the base.
      const isAttended = survey.answerer !== undefined && survey.parent === undefined && !isStuck;
      return { commit: landed.commit, head: survey.head, isAttended };
    });
  }

  /**
   * Whether the base may have a task's merge that its delivery has yet to take. A sync would not know that commit for
   * the task's, and might have an agent resolve a conflict that there is not.
   */
  async mayHaveMerge(repo: string | undefined): Promise<boolean> {
    const isTaking = () => this.#unfinishedIn(repo).some((state) => state.context.arrival && !is(state, 'obstructed'));
    const open = () =>
      this.#unfinishedIn(repo).flatMap(({ context }) =>
        context.url && !context.arrival && (context.survey?.pull?.state ?? 'open') === 'open' ? context : [],
      );
    if (!this.#isOpen || open().length === 0) return this.#isOpen && isTaking();
    const list = await this.watch.list(repo);
    const ended = open().filter(({ branch }) => !list?.stamps.has(branch));
    if (list) for (const { name } of ended) this.watch.nudge(ownerOf(name));
    return ended.length > 0 || isTaking();
  }
}
