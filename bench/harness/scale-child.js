import { keepHeapSmall } from '../../dist/cli/heap.js';
import { runOverFakes } from './fake-run.js';
import { madeUpHistory as history } from './fake-world.js';
import { peakMemoryOf } from './usage.js';

// As `ashore run` does.
keepHeapSmall();

// Without a warm-up, compiling the engine would inflate the smallest size, and so hide growth.
await runOverFakes({ plan: 'warm-up.yaml', history });

const [started, cpuBefore] = [performance.now(), process.cpuUsage()];
const outcome = await runOverFakes({ history });
const { user, system } = process.cpuUsage(cpuBefore);
const figures = { ms: performance.now() - started, cpu: (user + system) / 1000, memory: peakMemoryOf(process.pid) };
console.log(JSON.stringify({ outcome, figures }));
