import type { LastingRun } from '../engine/lasting-run.js';
import type { TestClock } from './clock.js';
import type { Files } from './memory/git.js';
import type { CrashPoint } from './process.js';
import type { TestRunOptions } from './program.js';
import type { TestJob } from './test-reader.js';

/** A run in memory, for one life of the program. */
export interface TestRun extends LastingRun {
  readonly clock: TestClock;
  /** The jobs of all lives that have these values, oldest first. */
  jobs(wanted?: Partial<Pick<TestJob, 'role' | 'name' | 'task' | 'state'>>): TestJob[];
  /** The tasks whose commits the integration branch has, in order. This asks the repository, and not the journal. */
  landed(): string[];
  /** Those that the base has. */
  delivered(): string[];
  files(of?: 'branch' | 'base'): Files;
  /** Like `kill -9`: nothing more is stored, running functions die, and commands go on. Streams and `ended` end. */
  crash(): void;
  /** Crashes when the run next gets there. Resolves once it has crashed. */
  crashAt(point: CrashPoint): Promise<void>;
  /** The run as the program's next life would open it. This one crashes, unless it has ended. */
  restart(options?: Partial<Omit<TestRunOptions, 'files' | 'now'>>): Promise<TestRun>;
}
