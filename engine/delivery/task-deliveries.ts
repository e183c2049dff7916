import { isDeepStrictEqual } from 'node:util';
import { slugOf } from '../../actors/names.js';
import { deliversEachTask, isDeliveryOf, isHandedOver } from '../../machines/delivery/standing.js';
import type { InputOf } from '../../machines/effects.js';
import { deliveryName, ownerOf } from '../../machines/keys.js';
import { repoOf } from '../../plan/repositories.js';
import type { Engine } from '../engine.js';
import { never } from '../runtime/effect-runner.js';
import { MergeOrder } from './merge-order.js';

const longestPause = { eager: 30_000, idle: 60_000 };

/** While GitHub itself is waited for. They grow slowly, so that little time is lost after a short wait. */
export function* pausesBetweenLooks(): Generator<number, never> {
  for (let pause = 500; ; pause = Math.min(Math.round(pause * 1.5), longestPause.eager)) yield pause;
}

/**
 * Under `deliver: pr` or `auto`, it gives each landed task a delivery, lets those take turns, and holds back the tasks
 * that need one. All that it knows follows from snapshots, except what this engine has looked at.
 */
export class TaskDeliveries {
  /** Each task's latest delivery. */
  readonly #latest = new Map<string, string>();
  /** Tasks that have changed since they were last attended to. */
  readonly #due = new Set<string>();
  readonly #queued = new Set<string>();
  readonly #busy = new Set<string>();
  readonly #line = new MergeOrder();
  /** For each task, a signal that aborts if another one has been delivered since its last turn. */
  readonly #turns = new Map<string, AbortSignal>();
  #progress = new AbortController();
  #lastTicket: number | undefined;
  #isWoken = false;

  constructor(private readonly engine: Engine) {
    if (!deliversEachTask(engine.plan)) return;
    const { machines } = engine;
    machines.task.subscribe((task) => this.#note(task));
    machines.delivery.subscribe((name, state) => {
      const { path = 'withdrawn', context } = state ?? {};
      const latest = this.#stateOf(ownerOf(name))?.context;
      if (context && context.ticket > (latest?.ticket ?? 0)) this.#latest.set(ownerOf(name), name);
      this.#queued[path === 'queued' ? 'add' : 'delete'](name);
      this.#busy[['looking', 'building', 'checking', 'publishing', 'merging'].includes(path) ? 'add' : 'delete'](name);
      if (engine.plan.deliver === 'auto') this.#line.note(name, repoOf(engine.plan, ownerOf(name)), path, context);
      if (path === 'delivered') {
        this.#progress.abort();
        this.#progress = new AbortController();
      }
      this.#note(ownerOf(name));
    });
  }

  #stateOf(task: string) {
    return this.engine.machines.delivery.states.get(this.#latest.get(task) ?? '');
  }

  /** The delivery of the task's present landing. */
  of(task: string) {
    const [landed, delivery] = [this.engine.machines.task.states.get(task)?.context, this.#stateOf(task)];
    return landed && delivery && isDeliveryOf(landed, delivery.context) ? delivery : undefined;
  }

  /** The commits of the integration branch that are known to have reached the base. */
  delivered(): string[] {
    const all = [...this.engine.machines.delivery.states.values()];
    return all.flatMap(({ context }) => (context.arrival ? context.landed.commit : []));
  }

  /** Whether the delivery with this key may change the remote: its task is landed, and no revert is on its way. */
  isWanted(key: string): boolean {
    const task = ownerOf(key);
    return this.#hasLanded(task) && key.startsWith(`${this.of(task)?.context.name}.`);
  }

  #hasLanded(task: string): boolean {
    const state = this.engine.machines.task.states.get(task);
    return state?.path === 'landed' && state.context.commit !== null;
  }

  #note(task: string): void {
    const path = this.#hasLanded(task) ? this.of(task)?.path : 'delivered';
    this.engine.scheduler.schedule.noteDelivery(task, {
      holdsOthers: path !== 'delivered',
      holdsRun: !isHandedOver(path),
    });
    this.engine.scheduler.wake();
    this.#due.add(task);
    this.wake();
  }

  /** Nothing moves during the final checks, which would otherwise be of a tip that is no longer final. */
  get #isOpen(): boolean {
    const { runPath, scheduler } = this.engine;
    return runPath === 'running' && (scheduler.mode === 'serving' || scheduler.mode === 'admitting');
  }

  /** It acts once the machine that changed has finished its transition. */
  wake(): void {
    if (this.#isWoken) return;
    this.#isWoken = true;
    queueMicrotask(() => {
      try {
        while (this.#isOpen && (this.#attendNext() || this.#giveTurn()));
      } catch (error) {
        this.engine.gate.fail(error);
      }
      this.#isWoken = false;
    });
  }

  #attendNext(): boolean {
    const [task] = this.#due;
    if (task === undefined) return false;
    this.#due.delete(task);
    if (this.of(task)) return true;
    const old = this.#stateOf(task);
    // One at a time, so that the old pull request is closed before there is a new one.
    if (old && !old.isDone) this.engine.machines.delivery.send(old.context.name, { type: 'outdated' });
    else if (this.#hasLanded(task)) this.#begin(task);
    return true;
  }

  #begin(task: string): void {
    const { machines, plan, store } = this.engine;
    const { commit, step = 0, checkedBy, policy, formerly } = machines.task.states.get(task)?.context ?? {};
    if (!commit) return;
    // Past every record, so that not even the loss of a delivery's snapshot lets its keys be used again.
    this.#lastTicket ??= [...store.records.values()].reduce((most, { seq }) => Math.max(most, seq), 0);
    const ticket = ++this.#lastTicket;
    const name = deliveryName(task, ticket);
    const list = machines.check.states.get(checkedBy ?? '')?.context.chosen?.list ?? null;
    // The commit tells it from the branch of an earlier run's task of the same name.
    const branch = `ashore/${plan.name}-${slugOf(formerly?.[0] ?? task).slice(0, -8)}${commit.slice(0, 8)}`;
    const infraRetries = policy?.infraRetries ?? plan.infraRetries;
    machines.delivery.wake(name, { name, ticket, landed: { commit, step, list }, branch, infraRetries });
  }

  #giveTurn(): boolean {
    const { machines, plan } = this.engine;
    // Each merge moves the base, and would outdate a check that another delivery made meanwhile.
    if (this.#busy.size >= (plan.deliver === 'auto' ? 1 : (plan.checkJobs ?? plan.jobs))) return false;
    const waiting = [...this.#queued].flatMap((name) => machines.delivery.states.get(name)?.context ?? []);
    const isWanted = (name: string) => this.#hasLanded(ownerOf(name));
    const behind = this.#line.behind(isWanted);
    const [next] = waiting
      .filter(({ name }) => isWanted(name) && !behind.has(name))
      .sort((a, b) => a.ticket - b.ticket);
    if (!next) return false;
    this.#turns.set(ownerOf(next.name), this.#progress.signal);
    return machines.delivery.send(next.name, { type: 'turn' });
  }

  #letOthersPass(key: string): void {
    const name = this.#latest.get(ownerOf(key));
    if (name) this.#line.setBack(name);
    this.wake();
  }

  /** Resolves when another turn could end otherwise than the last. Every engine gives a delivery at least one. */
  async awaitNews(
    { since, isObstructed, isBrief, ...input }: InputOf<'awaitNews'>,
    signal: AbortSignal,
  ): Promise<undefined> {
    const { activity, gate, clock, plan, world } = this.engine;
    const progress = this.#turns.get(ownerOf(input.key));
    if (!progress) return gate.isHurried || !deliversEachTask(plan) ? never() : undefined;
    // Counted down by the pauses, so that a machine's sleep does not use it up.
    let patience = isBrief ? plan.timeout * 1000 : 0;
    const isHelped = () => isObstructed && progress.aborted;
    for (const pause of pausesBetweenLooks()) {
      if (isHelped()) break;
      // Only a wait for GitHub itself keeps the run going. With one for people, it ends and says what it waits for.
      if (patience > 0) {
        const until = clock.now() + Math.min(pause, patience);
        patience -= pause;
        await activity.during(() => gate.pause(until, signal, ...(progress.aborted ? [] : [progress])));
      } else
        await gate.pause(
          clock.now() + longestPause.idle,
          signal,
          this.engine.lull.signal,
          ...(isObstructed ? [progress] : []),
        );
      if (gate.isHurried || signal.aborted) return never();
      if (isBrief && patience <= 0) this.#letOthersPass(input.key);
      if (!this.#isOpen || isHelped()) continue;
      const now = await gate.pass(input, signal, () => world.survey(input)).catch(() => undefined);
      if (!isDeepStrictEqual(now?.kind === 'seen' ? now.survey : null, since)) break;
    }
    return undefined;
  }
}
