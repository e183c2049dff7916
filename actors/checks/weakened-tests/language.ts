import type { Literal } from './literals.js';

/**
 * What a piece of syntax says about a test. `disabled` never runs; `conditional` may not run, or may fail unnoticed;
 * `test` makes a function a test; `table` runs one body over many cases.
 */
export type Mark = 'disabled' | 'conditional' | 'focused' | 'test' | 'table';

export interface Handlers {
  /** The start of a block that handlers may follow. */
  tries: RegExp;
  /** A handler, from the end of the block before it to the start of its body. */
  header: RegExp;
  /** The headers that catch a failed assertion. */
  catches: RegExp;
  /** A handler that is chained to an assertion's promise, up to its body. */
  chained?: RegExp;
  /** A whole statement that leaves the test passing. Each pair of brackets in it is cut down to the opening one. */
  quiet: RegExp;
}

/**
 * How to find one language's tests. Code patterns match against `Source.code`. A repeat that could rescan the same text
 * from many starts has an upper bound, which keeps the guard linear.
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
  classes?: {
    /** A class whose tests run only through a subclass, with a `name` group. */
    abstract: RegExp;
    /** What a class inherits from, in a `names` group. */
    bases: RegExp;
  };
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
  handlers?: Handlers;
}
