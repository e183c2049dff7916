import { readFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';

// Loaded before the command line. It shifts the clock by the milliseconds in a file, which a test may change at any time.

const { now } = Date;
Date.now = () => now() + Number(readFileSync(`${process.env.SCRATCH}/clock-shift`, 'utf8'));

// A long sleep looks at the clock every 30 seconds, which is too seldom for a clock that jumps.
const { setTimeout } = timers;
timers.setTimeout = (delay, ...rest) => setTimeout(delay === 30_000 ? 50 : delay, ...rest);
syncBuiltinESMExports();
