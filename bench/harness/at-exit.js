import { writeFileSync } from 'node:fs';
import { cpuIn, descendantsOf, peakMemoryOf } from './usage.js';

// Loaded into a timed engine. Its supervisor outlives it, so no parent is ever told what that and the jobs used.
process.on('exit', () => {
  const usage = { cpu: cpuIn(descendantsOf(process.pid)), memory: peakMemoryOf(process.pid) };
  writeFileSync(`${process.env.SCRATCH}/usage.json`, JSON.stringify(usage));
});
