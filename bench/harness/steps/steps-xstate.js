import { createActor, toPromise } from 'xstate';
import { timeMachines } from './steps.js';
import { machine } from './steps-machine.js';

const figures = await timeMachines(JSON.parse(process.argv[2]), () => toPromise(createActor(machine).start()));
console.log(JSON.stringify(figures));
