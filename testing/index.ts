export type { TestClock } from './clock.js';
export type { Files } from './memory/git.js';
export { openTestRun } from './memory-run.js';
export type { CrashEffect, CrashPoint } from './process.js';
export type { TestRunOptions } from './program.js';
export type { Play, Script, Scripted, Scripts } from './scripts.js';
export type { TestJob } from './test-reader.js';
export type { TestRun } from './test-run.js';
