import { dependencyOrder, dependentsOf, type GraphNode } from '../graph.js';

/** Positions from the first up to, and without, the second. */
type Span = [number, number];

/** Spans handled in all, which bounds both time and memory. */
const effort = 2_000_000;

const lengthOf = ([from, to]: Span) => to - from;

function joined(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const [from, to] of spans.sort((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else result.push([from, to]);
  }
  return result;
}

/**
 * What waits for each node, at any remove. Sets would take quadratic room, so the nodes are numbered as a depth-first
 * walk leaves them, and what lies behind one is a few spans of numbers. Where a huge, tangled graph would need too
 * many spans, the shortest are dropped, and the answers for that node are lower bounds.
 */
export class Reach {
  readonly #behind = new Map<string, { position: number; spans: Span[]; isExact: boolean }>();

  /** Only nodes that `isCounted` take a number. */
  constructor(nodes: readonly GraphNode[], isCounted: (id: string) => boolean) {
    const dependents = dependentsOf(nodes);
    const edges = nodes.reduce((sum, { needs }) => sum + needs.length, 1);
    const most = Math.max(2, Math.floor(effort / edges));
    let position = 0;
    for (const root of dependencyOrder(nodes)) {
      const trail = this.#behind.has(root) ? [] : [{ id: root, next: 0 }];
      for (let top = trail.at(-1); top; top = trail.at(-1)) {
        const waiting = dependents.get(top.id) ?? [];
        const id = waiting[top.next++];
        if (id === undefined) {
          const own: Span[] = isCounted(top.id) ? [[position, ++position]] : [];
          const below = waiting.flatMap((each) => this.#behind.get(each) ?? []);
          const spans = joined([...own, ...below.flatMap((each) => each.spans)]);
          const isExact = spans.length <= most && below.every((each) => each.isExact);
          if (spans.length > most) spans.sort((a, b) => lengthOf(b) - lengthOf(a)).length = most;
          this.#behind.set(top.id, { position: position - 1, spans, isExact });
          trail.pop();
        } else if (!this.#behind.has(id)) trail.push({ id, next: 0 });
      }
    }
  }

  /** How many counted nodes wait for this counted one. */
  count(id: string): { count: number; isExact: boolean } {
    const { spans = [], isExact = true } = this.#behind.get(id) ?? {};
    return { count: spans.reduce((sum, span) => sum + lengthOf(span), 0) - 1, isExact };
  }

  /** Whether it is certain that neither of two counted nodes waits for the other. */
  areIndependent(first: string, second: string): boolean {
    const [a, b] = [this.#behind.get(first), this.#behind.get(second)];
    if (!a || !b) return false;
    // Whatever waits for a node was left before it, so only the later one can hold the other up.
    const [earlier, later] = a.position < b.position ? [a, b] : [b, a];
    return later.isExact && !later.spans.some(([from, to]) => from <= earlier.position && earlier.position < to);
  }
}
