import { shownAs, withBarriers } from '../../../plan/waves.js';
import type { Page } from '../store.js';

interface Row {
  id: string;
  from: number;
  to: number;
  spans: Array<{ path: string; tone: string; from: number; to: number }>;
}

/** One timeline row per started task. A state that has not ended runs up to `now`. */
export function rowsOf(steps: Page['steps'], now: number): Row[] {
  const rows = [...steps].flatMap(([id, own]) => {
    const spans = own.flatMap(({ path, tone, at: from }, index) =>
      tone ? { path, tone, from, to: own[index + 1]?.at ?? Math.max(now, from) } : [],
    );
    return spans.length > 0 ? { id, spans, from: spans[0]?.from ?? 0, to: spans.at(-1)?.to ?? 0 } : [];
  });
  return rows.sort((a, b) => a.from - b.from);
}

/** Walks back from the task that ended last, each time to the dependency that ended last. */
export function criticalPath(tasks: Page['tasks'], rows: Row[]): Set<string> {
  const needsOf = new Map(withBarriers([...tasks.values()]).map(({ id, needs }) => [shownAs(id), needs.map(shownAs)]));
  const ends = new Map(rows.map(({ id, to }) => [id, to]));
  // A barrier with no review takes no time, and ends when the last of its wave does.
  const endOf = (id: string): number =>
    ends.get(id) ??
    (tasks.has(id) ? 0 : (needsOf.get(id) ?? []).reduce((last, need) => Math.max(last, endOf(need)), 0));
  const latest = (ids: string[]) =>
    ids.reduce<string | undefined>((best, id) => (endOf(id) > (best ? endOf(best) : 0) ? id : best), undefined);
  const path = new Set<string>();
  for (let id = latest([...ends.keys()]); id !== undefined; id = latest(needsOf.get(id) ?? [])) path.add(id);
  return path;
}
