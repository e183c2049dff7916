import type { CheckRequest } from '../../machines/check/context.js';
import { keyOf, ownerOf } from '../../machines/keys.js';
import { is } from '../../machines/tags.js';
import type { TaskContext } from '../../machines/task/context.js';
import type { Uses } from '../runtime/runtime.js';

/** So many lists of checks must pass after a failure before the lane opens again. */
const penalty = 8;
const leastPatience = 10_000;

/**
 * A task is checked on its own base, and again as a candidate if the branch has moved. The first check only keeps bad
 * work from holding up the merge queue. While checks keep passing, a task may skip it. What lands is still checked, so
 * nothing here needs to survive a restart.
 */
export class FastLane {
  /** The checks that have a workspace: since when, and the way to stop watching them. */
  readonly #underWay = new Map<string, { since: number; over: AbortController }>();
  /** The longest that a list has taken to pass. */
  #longest: number | undefined;
  #passesOwed = 1;

  constructor(private readonly uses: Uses<'config' | 'machines' | 'records' | 'clock' | 'effects' | 'lifecycle'>) {
    uses.machines.check.subscribe((name, state) => {
      const began = this.#underWay.get(name);
      if (state?.context.holds.workspace) return void (began ?? this.#begin(name));
      if (!began) return;
      began.over.abort(null);
      this.#underWay.delete(name);
      if (state?.context.verdict?.kind === 'passed') {
        this.#longest = Math.max(this.#longest ?? 0, uses.clock.now() - began.since);
        this.#passesOwed = Math.max(0, this.#passesOwed - 1);
      } else if (state?.context.verdict?.kind !== 'stopped') this.#passesOwed = penalty;
    });
  }

  /** Whether the check that this key calls for can be left to the merge queue. */
  takes(key: string, request: CheckRequest): boolean {
    const { machines, records, config } = this.uses;
    const task = machines.task.states.get(ownerOf(key));
    if (this.#passesOwed > 0 || request.of !== 'task' || machines.check.states.has(key)) return false;
    if (!task || !is(task, 'verifying') || keyOf(task.context) !== key || !this.#isPlain(task.context)) return false;

    // With nothing ahead of it, the task's own commit is the candidate, and the one check serves for both.
    const repo = config.repoOf(key);
    const others = [...machines.landing.unfinished(), ...machines.check.unfinished()];
    return records.expectedTipIn(repo) !== request.work.base || others.some((name) => config.repoOf(name) === repo);
  }

  /** The task needs no review, approval or step, has had no finding, and has no checks of its own or edits to them. */
  #isPlain({ name, policy, tried, rechecking, comparison, round }: TaskContext): boolean {
    const { asBefore, withoutChange, objections = [], doubts = [] } = comparison ?? {};
    return !(
      // A follow-up does not go through the merge queue.
      round ||
      asBefore ||
      withoutChange ||
      objections.length + doubts.length > 0 ||
      policy?.review ||
      policy?.approve ||
      policy?.steps?.some(({ at }) => at === 'accept') ||
      rechecking ||
      tried.length > 0 ||
      this.uses.config.task(name)?.verify.length
    );
  }

  #begin(check: string): void {
    const { machines, clock } = this.uses;
    const began = { since: clock.now(), over: new AbortController() };
    this.#underWay.set(check, began);
    const task = machines.task.states.get(ownerOf(check));
    if (is(task, 'inMergeQueue') && task?.context.checkedBy === null)
      void this.#watch(keyOf(task.context), began.since, began.over.signal);
  }

  /** A change that makes a check hang would hold up the queue behind it. This sends it back to be checked on its own. */
  async #watch(landing: string, since: number, over: AbortSignal): Promise<void> {
    const { machines, clock, effects, lifecycle } = this.uses;
    const ticketOf = (name: string) => machines.landing.contextOf(name)?.ticket ?? 0;
    for (let due = since + leastPatience; !over.aborted && !lifecycle.is('stopping'); due = clock.now() + 1000) {
      await effects.pause(due, over);
      const isLate = this.#longest !== undefined && clock.now() - since > 3 * this.#longest;
      if (over.aborted || lifecycle.is('stopping') || !isLate) continue;
      if (!machines.landing.unfinished().some((name) => ticketOf(name) > ticketOf(landing))) continue;
      this.#passesOwed = penalty;
      const halt = { kind: 'stop', by: 'the merge queue', why: 'its checks take too long, and others wait' } as const;
      machines.landing.send(landing, { type: 'halt', halt });
      return;
    }
  }
}
