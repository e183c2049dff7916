import { isDeepStrictEqual } from 'node:util';
import type { FinishNotes } from '../../actors/delivery/notes.js';
import type { Arrived } from '../../actors/delivery/shared-work.js';
import { slugOf } from '../../actors/names.js';
import { deliversEachTask, isDeliveryOf } from '../../machines/delivery/standing.js';
import type { InputOf } from '../../machines/effects.js';
import { deliveryName, finishName, ownerOf, runName } from '../../machines/keys.js';
import { is } from '../../machines/tags.js';
import { isSyncName } from '../../machines/task/sync.js';
import { never } from '../runtime/effect-runner.js';
import type { Runtime } from '../runtime/runtime.js';
import { pollOf } from '../runtime/settings.js';
import { Trigger } from '../runtime/trigger.js';
import type { Scheduler } from '../schedule/scheduler.js';
import { MergeOrder } from './merge-order.js';
import { arrivedIn } from './settle.js';

const longestPause = 30_000;

/** The pauses while the forge itself is waited for. They grow slowly, so that little time is lost after a short wait. */
export function* pausesBetweenLooks(): Generator<number, never> {
  for (let pause = 500; ; pause = Math.min(Math.round(pause * 1.5), longestPause)) yield pause;
}

/**
 * Under `deliver: pr` or `auto`, this starts a delivery for each landed task, gives those their turns, and holds back the
 * tasks that wait for one. All that it knows follows from snapshots, except what this engine has looked at.
 */
export class TaskDeliveries {
  /** Each task's latest delivery. */
  readonly #latest = new Map<string, string>();
  /** Tasks that have changed since they were last attended to. */
  readonly #due = new Set<string>();
  readonly #queued = new Set<string>();
  readonly #busy = new Set<string>();
  readonly #line = new MergeOrder();
  /** For each task, a signal that aborts when any other task is delivered after this one's last turn. */
  readonly #turns = new Map<string, AbortSignal>();
  readonly #delivered = new Trigger();

  constructor(
    private readonly uses: Runtime,
    private readonly scheduler: Scheduler,
  ) {
    const { machines, config } = uses;
    machines.task.subscribe((task) => this.#note(task));
    if (!deliversEachTask(config.plan)) return;
    scheduler.rules.push(() => this.#isOpen && (this.#attendNext() || this.#giveTurn()));
    machines.delivery.subscribe((name, state) => {
      const task = ownerOf(name);
      if (task === finishName) return;
      if (state && state.context.ticket > (this.#stateOf(task)?.context.ticket ?? 0)) this.#latest.set(task, name);
      this.#queued[is(state, 'queued') ? 'add' : 'delete'](name);
      this.#busy[is(state, 'busy') ? 'add' : 'delete'](name);
      if (config.plan.deliver === 'auto') this.#line.note(name, config.repoOf(task), state);
      if (is(state, 'delivered')) this.#delivered.fire();
      this.#note(task);
    });
  }

  followPlan(): void {
    // An edited check may pass now, and an added task may need work that has been merged.
    this.#turns.clear();
    for (const task of this.uses.machines.task.states.keys()) this.#note(task);
  }

  #stateOf(task: string) {
    return this.uses.machines.delivery.states.get(this.#latest.get(task) ?? '');
  }

  /** The delivery of the task's present landing. */
  of(task: string) {
    const [landed, delivery] = [this.uses.machines.task.contextOf(task), this.#stateOf(task)];
    return landed && delivery && isDeliveryOf(landed, delivery.context) ? delivery : undefined;
  }

  #all() {
    return [...this.uses.machines.delivery.states.values()].filter(({ context }) => !context.whole);
  }

  arrived(): Arrived[] {
    return arrivedIn({ tasks: this.uses.machines.task.states, deliveries: () => this.#all() });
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
      const { name, branch, landed } = state.context;
      const task = config.task(ownerOf(name));
      if (!task || task.repo !== repo || is(state, 'delivered')) return [];
      return { branch, commit: landed.commit, isAwaited: !state.isDone && this.of(task.id) === state };
    });
    const unmarked = config.plan.tasks.flatMap((task) =>
      task.repo === repo && machines.task.contextOf(task.id)?.delivered?.isUnmarked ? task.id : [],
    );
    return { pull: noteOf('pull'), move: noteOf('move'), arrived: this.arrived(), unmarked, unsettled };
  }

  /** Whether the delivery with this key may change the remote: its task is landed, and no revert is on its way. */
  isWanted(key: string): boolean {
    const task = ownerOf(key);
    return this.#hasLanded(task) && key.startsWith(`${this.of(task)?.context.name}.`);
  }

  /** Whether the task has landed, and has a pull request or is owed one. */
  #hasLanded(task: string): boolean {
    const state = this.uses.machines.task.states.get(task);
    const isLanded = deliversEachTask(this.uses.config.plan) && is(state, 'landed') && state?.context.commit !== null;
    return isLanded && !isSyncName(task) && (!state?.context.delivered || this.of(task) !== undefined);
  }

  #note(task: string): void {
    const [isOwed, delivery] = [this.#hasLanded(task), this.of(task)];
    // Once its pull request is open the run has done its part. Tasks that need it wait for the merge all the same.
    this.scheduler.schedule.noteDelivery(task, {
      holdsOthers:
        (isOwed && !is(delivery, 'delivered')) ||
        this.uses.machines.task.contextOf(task)?.delivered?.isMissing === true,
      holdsRun: isOwed && !is(delivery, 'delivered', 'open'),
    });
    if (deliversEachTask(this.uses.config.plan)) this.#due.add(task);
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
    const old = this.#stateOf(task);
    // One at a time, so that the old pull request is closed before there is a new one.
    if (old && !old.isDone) this.uses.machines.delivery.send(old.context.name, { type: 'outdated' });
    else if (this.#hasLanded(task)) this.#begin(task);
    return true;
  }

  #begin(task: string): void {
    const { machines, records, config } = this.uses;
    const { commit, step = 0, checkedBy, policy, formerly } = machines.task.states.get(task)?.context ?? {};
    if (!commit) return;
    const ticket = records.nextTicket();
    const name = deliveryName(task, ticket);
    const list = machines.check.states.get(checkedBy ?? '')?.context.chosen?.list ?? null;
    // The commit's hash keeps this apart from the branch of an earlier run's task of the same name.
    const branch = `ashore/${config.plan.name}-${slugOf(formerly?.[0] ?? task).slice(0, -8)}${commit.slice(0, 8)}`;
    const infraRetries = policy?.infraRetries ?? config.plan.infraRetries;
    machines.delivery.wake(name, { name, ticket, landed: { commit, step, list }, branch, infraRetries });
  }

  #giveTurn(): boolean {
    const { machines } = this.uses;
    const { deliver, checkJobs, jobs } = this.uses.config.plan;
    // Each merge moves the base, and would outdate a check that another delivery made meanwhile.
    if (this.#busy.size >= (deliver === 'auto' ? 1 : (checkJobs ?? jobs))) return false;
    const waiting = [...this.#queued].flatMap((name) => machines.delivery.states.get(name)?.context ?? []);
    const isWanted = (name: string) => this.#hasLanded(ownerOf(name));
    const behind = this.#line.behind(isWanted);
    const [next] = waiting
      .filter(({ name }) => isWanted(name) && !behind.has(name))
      .sort((a, b) => a.ticket - b.ticket);
    if (!next) return false;
    this.#turns.set(ownerOf(next.name), this.#delivered.next);
    return machines.delivery.send(next.name, { type: 'turn' });
  }

  #letOthersPass(key: string): void {
    const name = this.#latest.get(ownerOf(key));
    if (name) this.#line.setBack(name);
    this.scheduler.dispatchSoon();
  }

  /**
   * Resolves when another turn could end differently from the last. Each delivery gets one for every version of the plan.
   */
  async awaitNews(
    { since, isObstructed, isBrief, ...input }: InputOf<'awaitNews'>,
    signal: AbortSignal,
  ): Promise<undefined> {
    const { idle, effects, lifecycle, clock, world, config } = this.uses;
    // `finish` gives its own deliveries their turns.
    if (input.whole) return never();
    const progress = this.#turns.get(ownerOf(input.key));
    if (!progress) return lifecycle.is('stopping') || !deliversEachTask(config.plan) ? never() : undefined;
    // Counted down by the pauses, so that time in which the computer sleeps does not count.
    let patience = isBrief ? config.plan.timeout * 1000 : 0;
    const isDue = () => !this.#turns.has(ownerOf(input.key)) || (isObstructed && progress.aborted);
    for (const pause of pausesBetweenLooks()) {
      if (isDue()) break;
      const cuts = [signal, config.changed.next];
      // Only a wait for the forge keeps the engine busy. If it waits for people, the run ends and says so.
      if (patience > 0) {
        const until = clock.now() + Math.min(pause, patience);
        patience -= pause;
        await idle.busyWith(() => effects.pause(until, ...cuts, ...(progress.aborted ? [] : [progress])));
      } else {
        cuts.push(lifecycle.idleness.next, ...(isObstructed ? [progress] : []));
        await effects.pause(clock.now() + pollOf(config.plan), ...cuts);
      }
      if (lifecycle.is('stopping') || signal.aborted) return never();
      if (isBrief && patience <= 0) this.#letOthersPass(input.key);
      if (!this.#isOpen || isDue()) continue;
      const now = await effects.run(input, signal, () => world.survey(input)).catch(() => undefined);
      if (!isDeepStrictEqual(now?.kind === 'seen' ? now.survey : null, since)) break;
    }
    return undefined;
  }
}
