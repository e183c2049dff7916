import type { CheckRequest } from '../../machines/check/context.js';
import { keyOf, ownerOf } from '../../machines/keys.js';
import type { TaskContext } from '../../machines/task/context.js';
import type { Plan } from '../../plan/plan.js';
import { repoOf } from '../../plan/repositories.js';
import type { Engine } from '../engine.js';

/** So many lists of checks must pass after a failure before the lane opens again. */
const penalty = 8;
const leastPatience = 10_000;

/**
 * A task is checked on its own base, and again as a candidate if the branch has moved. The first check only keeps bad
 * work from holding up the queue. While checks pass, that is half of all checking for nothing, so a task may then go
 * straight to the queue. What lands is checked as ever, and so nothing here needs to survive a restart.
 */
export class FastLane {
  readonly #hasOwnChecks: Set<string>;
  /** The checks that have a workspace: since when, and the way to stop watching them. */
  readonly #underWay = new Map<string, { since: number; over: AbortController }>();
  /** The longest that a list has taken to pass. */
  #longest: number | undefined;
  #passesOwed = 1;

  constructor(
    private readonly engine: Pick<Engine, 'machines' | 'records' | 'clock' | 'gate'>,
    private readonly plan: Plan,
  ) {
    this.#hasOwnChecks = new Set(plan.tasks.flatMap(({ id, verify }) => (verify.length > 0 ? id : [])));
    engine.machines.check.subscribe((name, state) => {
      const began = this.#underWay.get(name);
      if (state?.context.holds.workspace) return void (began ?? this.#begin(name));
      if (!began) return;
      began.over.abort(null);
      this.#underWay.delete(name);
      if (state?.path === 'passed') {
        this.#longest = Math.max(this.#longest ?? 0, engine.clock.now() - began.since);
        this.#passesOwed = Math.max(0, this.#passesOwed - 1);
      } else if (state?.path !== 'stopped') this.#passesOwed = penalty;
    });
  }

  /** Whether the check that this key calls for can be left to the merge queue. */
  takes(key: string, request: CheckRequest): boolean {
    const { machines, records } = this.engine;
    const task = machines.task.states.get(ownerOf(key));
    if (this.#passesOwed > 0 || request.of !== 'task' || machines.check.states.has(key)) return false;
    if (task?.path !== 'accepting.verifying' || keyOf(task.context) !== key || !this.#isPlain(task.context))
      return false;

    // With nothing in its way, its own commit is the candidate, and the one check serves for both.
    const repo = repoOf(this.plan, ownerOf(key));
    const others = [...machines.landing.unfinished(), ...machines.check.unfinished()];
    return (
      records.expectedTipIn(repo) !== request.work.base ||
      others.some((name) => repoOf(this.plan, ownerOf(name)) === repo)
    );
  }

  /** Nobody is to read it first, nothing was ever wrong with it, and it faces the checks that every task does. */
  #isPlain({ name, policy, tried, rechecking }: TaskContext): boolean {
    return !(policy?.review || policy?.approve || rechecking || tried.length > 0 || this.#hasOwnChecks.has(name));
  }

  #begin(check: string): void {
    const { machines, clock } = this.engine;
    const began = { since: clock.now(), over: new AbortController() };
    this.#underWay.set(check, began);
    const task = machines.task.states.get(ownerOf(check));
    if (task?.path === 'accepting.landing' && task.context.checkedBy === null)
      void this.#watch(keyOf(task.context), began.since, began.over.signal);
  }

  /** A change that makes a check hang would hold up all behind it. It goes back, to be checked on its own. */
  async #watch(landing: string, since: number, over: AbortSignal): Promise<void> {
    const { machines, clock, gate } = this.engine;
    const ticketOf = (name: string) => machines.landing.states.get(name)?.context.ticket ?? 0;
    for (let due = since + leastPatience; !over.aborted && !gate.isHurried; due = clock.now() + 1000) {
      await gate.pause(due, over);
      const isLate = this.#longest !== undefined && clock.now() - since > 3 * this.#longest;
      if (over.aborted || gate.isHurried || !isLate) continue;
      if (!machines.landing.unfinished().some((name) => ticketOf(name) > ticketOf(landing))) continue;
      this.#passesOwed = penalty;
      const halt = { kind: 'stop', by: 'the merge queue', why: 'its checks take too long, and others wait' } as const;
      machines.landing.send(landing, { type: 'halt', halt });
      return;
    }
  }
}
