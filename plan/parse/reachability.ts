import { dependencyOrder, dependentsOf, type GraphNode } from '../graph.js';

/** A half-open range of positions. */
type Span = [number, number];

/** The total number of spans to handle, which bounds both time and memory. */
const spanBudget = 2_000_000;

const lengthOf = ([from, to]: Span) => to - from;

function mergeSpans(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const [from, to] of spans.sort((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else result.push([from, to]);
  }
  return result;
}

/**
 * Each node's transitive dependents. Sets would take quadratic space, so nodes are numbered in depth-first post-order
 * and a node's dependents are stored as a few spans of numbers. If a huge, tangled graph needs too many spans, the
 * shortest are dropped, and the answers for that node are lower bounds.
 */
export class Reachability {
  readonly #dependents = new Map<string, { position: number; spans: Span[]; isExact: boolean }>();

  /** Only the nodes that pass `isCounted` are numbered. The methods take and count only those. */
  constructor(nodes: readonly GraphNode[], isCounted: (id: string) => boolean) {
    const dependents = dependentsOf(nodes);
    const edges = nodes.reduce((sum, { needs }) => sum + needs.length, 1);
    const maxSpans = Math.max(2, Math.floor(spanBudget / edges));
    let position = 0;
    for (const root of dependencyOrder(nodes)) {
      const trail = this.#dependents.has(root) ? [] : [{ id: root, next: 0 }];
      for (let top = trail.at(-1); top; top = trail.at(-1)) {
        const waiting = dependents.get(top.id) ?? [];
        const id = waiting[top.next++];
        if (id === undefined) {
          const own: Span[] = isCounted(top.id) ? [[position, ++position]] : [];
          const below = waiting.flatMap((each) => this.#dependents.get(each) ?? []);
          const spans = mergeSpans([...own, ...below.flatMap((each) => each.spans)]);
          const isExact = spans.length <= maxSpans && below.every((each) => each.isExact);
          if (spans.length > maxSpans) spans.sort((a, b) => lengthOf(b) - lengthOf(a)).length = maxSpans;
          this.#dependents.set(top.id, { position: position - 1, spans, isExact });
          trail.pop();
        } else if (!this.#dependents.has(id)) trail.push({ id, next: 0 });
      }
    }
  }

  /** How many nodes depend on this one. */
  count(id: string): { count: number; isExact: boolean } {
    const { spans = [], isExact = true } = this.#dependents.get(id) ?? {};
    return { count: spans.reduce((sum, span) => sum + lengthOf(span), 0) - 1, isExact };
  }

  /** Whether it is certain that neither node depends on the other. */
  areIndependent(first: string, second: string): boolean {
    const [a, b] = [this.#dependents.get(first), this.#dependents.get(second)];
    if (!a || !b) return false;
    // A node's dependents are numbered before it, so only the earlier node can depend on the later.
    const [earlier, later] = a.position < b.position ? [a, b] : [b, a];
    return later.isExact && !later.spans.some(([from, to]) => from <= earlier.position && earlier.position < to);
  }
}
