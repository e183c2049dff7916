import type { Literal } from './source.js';

/**
 * What a piece of syntax says about a test. `disabled` never runs; `conditional` may not run, or may fail unnoticed;
 * `test` makes a function a test; `table` runs one body over many cases.
 */
export type Mark = 'disabled' | 'conditional' | 'focused' | 'test' | 'table';

/** A runner's configuration file. */
export interface Settings {
  files: RegExp;
  literals: Literal[];
  /** The parts of a shared file that belong to the runner. The whole file if absent. */
  section?: RegExp;
  /** Keys whose value lists what the runner leaves out. */
  excludes?: RegExp;
  /** Keys whose value lists what the runner looks at. */
  selects?: RegExp;
  /** Text that is an objection wherever it is new. */
  switches?: RegExp;
  /** If `was` matched before the change, `stays` must match after it. */
  needs?: { was: RegExp; stays: RegExp };
}

/** A command-line test runner. */
export interface Runner {
  /** Matches in a command up to the runner's own arguments. */
  command: RegExp;
  /** Arguments that run fewer tests, or none, or that hide a failure. */
  narrows: RegExp;
}

/**
 * One row of the table. Patterns for code see it with comments blanked and each string as `"   "`.
 * A repeat that could rescan the same text from many starts has an upper bound, which keeps the guard linear.
 */
export interface Language {
  /** Paths that may hold tests. */
  files: RegExp;
  /** The paths among them that a runner finds by name. */
  discovered: RegExp;
  /** Paths where a file with assertions and no test is itself one test. */
  scripts?: RegExp;
  literals: Literal[];
  blocks: 'brackets' | 'indentation';
  /** Declarations. Those without a `name` group are calls, titled by their first argument. */
  declares: { suite?: RegExp; test?: RegExp; helper: RegExp };
  /** Whether a test declared inside a test is a test of its own. */
  subtests?: boolean;
  /** What ends a declaration's header. */
  body: RegExp;
  /** Marks on the next declaration. */
  leading: Partial<Record<Mark, RegExp>>;
  /** Marks on the declaration around them, or on the whole file. */
  enclosed: Partial<Record<Mark, RegExp>>;
  /** The head of an assertion, up to its operands. */
  assertion: RegExp;
  /** Assertions that are real although their operands are constants. */
  failure: RegExp;
  /** The header of a block that never runs. */
  unreachable: RegExp;
  /** A handler that discards the failures of the `try` block before it. */
  swallows?: RegExp;
  runners: Runner[];
  settings: Settings[];
}
