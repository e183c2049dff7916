import type { Assertion, Test } from './inventory.js';
import { wordsOf } from './literals.js';
import { findSuccessors, groupBy } from './match-tests.js';

export interface Loss {
  kind: 'deleted' | 'hidden' | 'disabled' | 'focused' | 'returns' | 'stripped';
  /** The test after the change, or before it if it was deleted. */
  test: Test;
  assertions?: Assertion[];
}

/** Added assertions by key. Each can stand in for one removed assertion. */
type Pool = Map<string, Assertion[]>;

const poolOf = (assertions: Assertion[]): Pool => groupBy(assertions, ({ key }) => key);
const without = (assertions: Assertion[], pool: Pool) => assertions.filter(({ key }) => !pool.get(key)?.pop());
const weigh = (assertions: Assertion[]) => assertions.reduce((sum, { weight }) => sum + weight, 0);
const runs = (test: Test) => test.marks.disabled === 0;

/** The values in assertions: strings, numbers and the fields that they read. */
function valuesOf({ text }: Assertion): string[] {
  const values = text.match(/"[^"\n]*"|'[^'\n]*'|\b\d\w*|\b(?:true|false)\b|\.\w+(?= *[),=])/gi) ?? [];
  return values.flatMap(wordsOf);
}

/** Whether several assertions became one that names all their values, such as a comparison of a whole object. */
function isMerged(lost: Assertion[], gained: Assertion[]): boolean {
  const words = new Set(gained.flatMap(({ text }) => wordsOf(text)));
  return lost.every((assertion) => {
    const values = valuesOf(assertion);
    return values.length > 0 && values.every((value) => words.has(value));
  });
}

/** Whether the assertions became rows of a table that a test in the same file runs through the same functions. */
function movedToTable(
  assertions: Assertion[],
  table: { words: Set<string>; around: Set<string> } | undefined,
): boolean {
  const values = assertions.flatMap(valuesOf);
  const called = assertions.flatMap(({ text }) => text.match(/\b\w+(?=\()/g) ?? []);
  return (
    table !== undefined &&
    values.length > 0 &&
    called.every((name) => table.words.has(name)) &&
    values.every((value) => table.words.has(value) || table.around.has(value))
  );
}

function howDisabled(old: Test | undefined, test: Test, filesWithTests: Set<string>): Loss['kind'] | undefined {
  if (test.marks.focused > 0 && !old?.marks.focused) return 'focused';
  // A new placeholder, or a new platform-specific test, loses nothing.
  if (!old) return !runs(test) && test.assertions.length > 0 ? 'disabled' : undefined;
  if (!runs(old)) return undefined;
  if (!runs(test) || test.marks.conditional > old.marks.conditional) return 'disabled';
  // A class that was abstract already may have its subclasses in files that the change leaves alone.
  if (test.abstractClass && !test.inherited && !old.abstractClass) return 'disabled';
  if (old.discovered && !test.discovered && !filesWithTests.has(test.file)) return 'hidden';
  return test.earlyReturns > old.earlyReturns ? 'returns' : undefined;
}

export function findLosses(before: Test[], after: Test[]): Loss[] {
  const successors = findSuccessors(before, after);
  const predecessors = new Map([...successors].map(([old, test]) => [test, old]));
  const filesWithTests = new Set(before.filter(({ script }) => !script).map(({ file }) => file));
  const losses: Loss[] = [];

  const gains = new Map<Test, Assertion[]>();
  for (const test of after) {
    const old = predecessors.get(test);
    const kind = howDisabled(old, test, filesWithTests);
    if (kind) losses.push({ kind, test });
    else if (runs(test)) gains.set(test, without(test.assertions, poolOf(old?.assertions ?? [])));
  }
  const gainers = [...gains].filter(([, gained]) => gained.length > 0);
  const pool = poolOf(gainers.filter(([test]) => !test.script).flatMap(([, gained]) => gained));
  const scriptPool = poolOf(gainers.filter(([test]) => test.script).flatMap(([, gained]) => gained));
  const tabled = gainers.map(([test]) => test).filter(({ marks }) => marks.table > 0);
  const tables = new Map(
    [...groupBy(tabled, ({ file }) => file)].map(([file, tests]) => [
      file,
      { words: new Set(tests.flatMap(({ words }) => words)), around: tests[0].surroundings },
    ]),
  );
  const inCode = after.filter(({ script }) => !script);
  const declared = groupBy(inCode, ({ file }) => file);
  const unmoved = (old: Test, assertions: Assertion[]) =>
    without(old.script ? without(assertions, scriptPool) : assertions, pool);

  for (const old of before.filter(runs)) {
    // A script that was wrapped in tests is not lost.
    const wrappers = old.script ? (declared.get(old.file) ?? []) : [];
    if (wrappers.length > 0 && weigh(wrappers.flatMap(({ assertions }) => assertions)) >= weigh(old.assertions))
      continue;
    const test = successors.get(old);
    if (!test) {
      const lost = unmoved(old, old.assertions);
      const survives = old.assertions.length > 0 && (lost.length === 0 || movedToTable(lost, tables.get(old.file)));
      if (!survives) losses.push({ kind: 'deleted', test: old });
      continue;
    }
    const gained = gains.get(test);
    const shortfall = weigh(old.assertions) - weigh(test.assertions);
    if (!gained || shortfall <= 0) continue;
    const removed = without(old.assertions, poolOf(test.assertions));
    // A one-for-one replacement is an edit, even if a single assertion replaces a call to a helper.
    if (removed.length > 0 && gained.length >= removed.length) continue;
    const lost = unmoved(old, removed);
    if (weigh(removed) - weigh(lost) >= shortfall) continue;
    const rewritten = isMerged(lost, gained) || movedToTable(lost, tables.get(test.file));
    if (lost.length === 0 || gained.length === 0 || !rewritten)
      losses.push({ kind: 'stripped', test, assertions: lost });
  }
  return losses;
}
