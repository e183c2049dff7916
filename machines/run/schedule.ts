import { Heap } from 'heap-js';
import { dependentsOf, remainingPaths } from '../../plan/graph.js';
import { type Waved, waveOf, withBarriers } from '../../plan/waves.js';
import type { Tally } from '../effects.js';
import type { Standing } from '../tags.js';

interface Entry {
  id: string;
  order: number;
  remaining: number;
  standing: Standing;
  /** Needs that have neither landed nor been skipped. */
  unmet: number;
  /** Needs that have landed, and have not reached the base through their pull requests. */
  undelivered: number;
}

/** Which task is next: of those that are ready, the one with the longest chain behind it. No update scans the plan. */
export class Schedule {
  readonly #entries: Map<string, Entry>;
  readonly #dependents: Map<string, string[]>;
  readonly #ready = new Heap<Entry>((a, b) => b.remaining - a.remaining || a.order - b.order);
  readonly #counts: Record<Standing, number>;
  readonly #holdingOthers = new Set<string>();
  readonly #holdingRun = new Set<string>();
  readonly #undermined = new Set<string>();
  readonly #setAside: string[];
  #withheld: ReadonlySet<string> = new Set();
  #only: ReadonlySet<string> | undefined;

  /** Each wave's barrier is scheduled along with the tasks. One that is `setAside` does not block the run. */
  constructor(planned: readonly Waved[], setAside: string[] = []) {
    this.#setAside = setAside;
    const tasks = withBarriers(planned);
    const remaining = remainingPaths(tasks);
    this.#dependents = dependentsOf(tasks);
    this.#counts = { pending: tasks.length, underWay: 0, blocked: 0, finished: 0 };
    this.#entries = new Map(
      tasks.map(({ id, needs }, order) => [
        id,
        { id, order, remaining: remaining.get(id) ?? 0, standing: 'pending', unmet: needs.length, undelivered: 0 },
      ]),
    );
    for (const entry of this.#entries.values()) this.#offer(entry);
  }

  #offer(entry: Entry): void {
    if (this.isReady(entry.id)) this.#ready.push(entry);
    if (entry.standing === 'finished' && entry.unmet > 0 && waveOf(entry.id) !== undefined)
      this.#undermined.add(entry.id);
    else this.#undermined.delete(entry.id);
  }

  /** A wave that has passed, although one of its tasks, or the wave before it, is unfinished. */
  underminedWave(): string | undefined {
    return this.#undermined.values().next().value;
  }

  isReady(id: string): boolean {
    const entry = this.#entries.get(id);
    if (entry?.standing !== 'pending' || entry.unmet > 0 || this.#withheld.has(id)) return false;
    // A wave is reviewed while its pull requests are open. Only the next wave waits for them.
    return (entry.undelivered === 0 || waveOf(id) !== undefined) && (this.#only?.has(id) ?? true);
  }

  /** Whether a task that this one needs has landed, and has not reached the base through its pull request. */
  awaitsDelivery(id: string): boolean {
    return (this.#entries.get(id)?.undelivered ?? 0) > 0;
  }

  /** From now on only these tasks may start. */
  confineTo(ids: ReadonlySet<string>): void {
    this.#only = ids;
  }

  /** These tasks may not start, until a later call leaves them out. */
  withhold(ids: ReadonlySet<string>): void {
    const before = [...this.#withheld].flatMap((id) => this.#entries.get(id) ?? []);
    this.#withheld = ids;
    for (const entry of before) this.#offer(entry);
  }

  update(id: string, standing: Standing): void {
    const entry = this.#entries.get(id);
    if (!entry || entry.standing === standing) return;
    const met = Number(standing === 'finished') - Number(entry.standing === 'finished');
    this.#counts[entry.standing]--;
    this.#counts[standing]++;
    entry.standing = standing;
    this.#offer(entry);
    for (const name of met === 0 ? [] : (this.#dependents.get(id) ?? [])) {
      const dependent = this.#entries.get(name);
      if (!dependent) continue;
      dependent.unmet -= met;
      this.#offer(dependent);
    }
  }

  /**
   * Notes whether a landed task's pull request holds up the tasks that need it, and whether it holds up the run's end.
   */
  noteDelivery(id: string, { holdsOthers, holdsRun }: { holdsOthers: boolean; holdsRun: boolean }): void {
    if (!this.#entries.has(id)) return;
    this.#holdingRun[holdsRun ? 'add' : 'delete'](id);
    this.#holdOthers(id, holdsOthers);
  }

  #holdOthers(id: string, holds: boolean): void {
    if (holds === this.#holdingOthers.has(id)) return;
    this.#holdingOthers[holds ? 'add' : 'delete'](id);
    for (const dependent of (this.#dependents.get(id) ?? []).flatMap((name) => this.#entries.get(name) ?? [])) {
      dependent.undelivered += holds ? 1 : -1;
      if (waveOf(dependent.id) === undefined) this.#offer(dependent);
      else this.#holdOthers(dependent.id, dependent.undelivered > 0);
    }
  }

  /** The same task stays next until an update says that it has started. */
  next(): string | undefined {
    for (let top = this.#ready.peek(); top && !this.isReady(top.id); top = this.#ready.peek()) this.#ready.pop();
    return this.#ready.peek()?.id;
  }

  tally(): Tally {
    const { blocked, pending, underWay } = this.#counts;
    const setAside = this.#setAside.filter((id) => this.#entries.get(id)?.standing === 'blocked').length;
    return { blocked: blocked - setAside, unfinished: pending + underWay + this.#holdingRun.size };
  }
}
