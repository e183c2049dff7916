import type { Test } from './inventory.js';
import { wordsOf } from './literals.js';

/** Keys for matching a test across a change, most reliable first. An empty key matches nothing. */
const IDENTITIES: ((test: Test) => string)[] = [
  ({ file, suite, name, words }) => [file, suite, name, words.join(' ')].join('\n'),
  ({ name, words }) => [name, words.join(' ')].join('\n'),
  ({ file, suite, name }) => [file, suite, name].join('\n'),
  ({ words }) => words.join(' '),
  ({ file, name }) => [file, name].join('\n'),
  ({ name }) => name,
];

/** The share of a test's word pairs that a retitled and edited test must keep. */
const MIN_SIMILARITY = 0.5;
/** How many tests are compared for one word pair. The limit keeps the search linear. */
const MOST_HOLDERS = 20;

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string) {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

function pairsOf({ name, words }: Test): Set<string> {
  const pairs = (list: string[]) => list.slice(1).map((word, index) => `${list[index]} ${word}`);
  return new Set([...pairs(words), ...pairs(wordsOf(name))]);
}

function similarPairs(old: Test[], fresh: Set<Test>): { from: Test; to: Test; share: number }[] {
  const uses = [...fresh].flatMap((test) => Array.from(pairsOf(test), (pair) => ({ pair, test })));
  const holders = groupBy(uses, ({ pair }) => pair);
  return old.flatMap((from) => {
    const kept = new Map<Test, number>();
    for (const pair of pairsOf(from)) {
      for (const { test: to } of holders.get(pair)?.slice(0, MOST_HOLDERS) ?? []) kept.set(to, (kept.get(to) ?? 0) + 1);
    }
    const size = Math.max(1, pairsOf({ ...from, name: '' }).size);
    return [...kept]
      .map(([to, count]) => ({ from, to, share: count / size }))
      .filter(({ to, share }) => share >= MIN_SIMILARITY && (from.script || !to.script));
  });
}

/** Maps each old test to its new version, even if moved or renamed. No two tests share a successor. */
export function findSuccessors(before: Test[], after: Test[]): Map<Test, Test> {
  const successors = new Map<Test, Test>();
  const fresh = new Set(after);
  const unmatched = () => before.filter((test) => !successors.has(test));
  const link = (from: Test, to: Test) => {
    successors.set(from, to);
    fresh.delete(to);
  };
  for (const identity of IDENTITIES) {
    const keyOf = (test: Test) => identity(test) && `${test.script} ${identity(test)}`;
    const candidates = groupBy([...fresh].reverse(), keyOf);
    candidates.delete('');
    for (const from of unmatched()) {
      const to = candidates.get(keyOf(from))?.pop();
      if (to) link(from, to);
    }
  }
  for (const { from, to } of similarPairs(unmatched(), fresh).sort((a, b) => b.share - a.share)) {
    if (!successors.has(from) && fresh.has(to)) link(from, to);
  }
  return successors;
}
