// Prints how many engines are still in memory after a number of simulated runs.
import { queryObjects } from 'node:v8';
import { Engine } from '../../dist/engine/engine.js';
import { simulate } from './batch.js';

for (let seed = 1; seed <= Number(process.argv[2]); seed++) await simulate(seed);
console.log(String(queryObjects(Engine, { format: 'count' })));
