// Prints how many engines are still in memory after a number of simulated runs.
import { queryObjects } from 'node:v8';
import { Scheduler } from '../../dist/engine/schedule/scheduler.js';
import { simulate } from './batch.js';

for (let seed = 1; seed <= Number(process.argv[2]); seed++) await simulate(seed);
console.log(String(queryObjects(Scheduler, { format: 'count' })));
