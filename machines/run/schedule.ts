import { Heap } from 'heap-js';
import { dependentsOf, remainingPaths } from '../../plan/graph.js';
import { type Waved, withBarriers } from '../../plan/waves.js';
import type { Tally } from '../effects.js';

type Standing = 'pending' | 'started' | 'blocked' | 'finished';

export function standingOf(path: string): Standing {
  if (path === 'landed' || path === 'skipped' || path === 'passed') return 'finished';
  if (path === 'fixing') return 'pending';
  return path === 'pending' || path === 'blocked' ? path : 'started';
}

interface Entry {
  id: string;
  order: number;
  remaining: number;
  standing: Standing;
  /** Needs that have neither landed nor been skipped. */
  unmet: number;
}

/** Which task is next: of those that are ready, the one with the longest chain behind it. No update scans the plan. */
export class Schedule {
  readonly #entries: Map<string, Entry>;
  readonly #dependents: Map<string, string[]>;
  readonly #ready = new Heap<Entry>((a, b) => b.remaining - a.remaining || a.order - b.order);
  readonly #counts: Record<Standing, number>;
  #only: ReadonlySet<string> | undefined;

  /** Each wave's barrier is scheduled along with the tasks. */
  constructor(planned: readonly Waved[]) {
    const tasks = withBarriers(planned);
    const remaining = remainingPaths(tasks);
    this.#dependents = dependentsOf(tasks);
    this.#counts = { pending: tasks.length, started: 0, blocked: 0, finished: 0 };
    this.#entries = new Map(
      tasks.map(({ id, needs }, order) => [
        id,
        { id, order, remaining: remaining.get(id) ?? 0, standing: 'pending', unmet: needs.length },
      ]),
    );
    for (const entry of this.#entries.values()) this.#offer(entry);
  }

  #offer(entry: Entry): void {
    if (this.isReady(entry.id)) this.#ready.push(entry);
  }

  isReady(id: string): boolean {
    const entry = this.#entries.get(id);
    return entry?.standing === 'pending' && entry.unmet === 0 && (this.#only?.has(id) ?? true);
  }

  /** No other task starts. */
  confineTo(ids: ReadonlySet<string>): void {
    this.#only = ids;
  }

  update(id: string, path: string): void {
    const entry = this.#entries.get(id);
    const standing = standingOf(path);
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

  /** It stays next until an update says that it has started. */
  next(): string | undefined {
    for (let top = this.#ready.peek(); top && !this.isReady(top.id); top = this.#ready.peek()) this.#ready.pop();
    return this.#ready.peek()?.id;
  }

  tally(): Tally {
    return { blocked: this.#counts.blocked, unfinished: this.#counts.pending + this.#counts.started };
  }
}
