import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { Worker } from 'node:worker_threads';
import { machines } from '../../dist/machines/catalogue.js';

const usage =
  'Usage: node test/simulator/main.js [--seeds N] [--minutes M] [--from S] [--workers W], or --seed S to replay one';

const mostShown = 40;

function readOptions() {
  const options = Object.fromEntries(
    ['seeds', 'minutes', 'from', 'seed', 'workers'].map((name) => [name, { type: 'string' }]),
  );
  try {
    const given = Object.entries(parseArgs({ options }).values);
    const isValid = ([name, text]) => (name === 'seed' || name === 'from' ? /^\d+$/ : /^[1-9]\d*$/).test(text);
    if (given.every(isValid)) return Object.fromEntries(given.map(([name, text]) => [name, Number(text)]));
  } catch (error) {
    console.error(error.message);
  }
  console.error(usage);
  process.exit(2);
}

/** The states in which a machine can be stored. One that always leads on at once is never in a snapshot. */
function restingStates(node) {
  if (node.always?.some(({ guard }) => !guard)) return [];
  const children = Object.values(node.states);
  return children.length === 0 ? [node.path.join('.')] : children.flatMap(restingStates);
}

function printCounts(sizes, injected, reached) {
  console.log('Seeds, by their number of tasks:');
  for (const [tasks, count] of [...sizes].sort(([a], [b]) => a - b))
    console.log(`${String(count).padStart(9)}  ${tasks}`);
  console.log('Injected:');
  for (const name of [...injected.keys()].sort()) console.log(`${String(injected.get(name)).padStart(9)}  ${name}`);
  console.log('States, with the number of seeds that reached each:');
  for (const [kind, machine] of Object.entries(machines)) {
    const counts = restingStates(machine.root).map((path) => [path, reached.get(`${kind} ${path}`) ?? 0]);
    console.log(`  ${kind}: ${counts.filter(([, count]) => count > 0).length} of ${counts.length}`);
    for (const [path, count] of counts) console.log(`${String(count).padStart(9)}  ${path}`);
  }
}

async function replay(seed) {
  const { digestOf, simulate } = await import('./batch.js');
  const { plan, trace, failure } = await simulate(seed);
  console.log([JSON.stringify(plan), ...trace, `Digest of the trace: ${digestOf(trace).toString(16)}`].join('\n'));
  return failure === undefined ? { passed: 1, failed: 0 } : { passed: 0, failed: 1 };
}

async function explore({ minutes, seeds = minutes ? 1e9 : 2000, from = 1, workers = availableParallelism() }) {
  const [sizes, injected, reached] = [new Map(), new Map(), new Map()];
  const deadline = Date.now() + (minutes ?? Infinity) * 60_000;
  const tally = { passed: 0, failed: 0 };
  let digest = 0;
  const count = (counts, names) => {
    for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  };
  const take = (outcome) => {
    count(sizes, [outcome.tasks]);
    count(injected, outcome.injected);
    count(reached, outcome.reached);
    digest = (digest + outcome.digest) % 2 ** 32;
    tally[outcome.failure === undefined ? 'passed' : 'failed']++;
    if (outcome.failure !== undefined && tally.failed <= mostShown)
      console.log(`seed ${outcome.seed}: ${outcome.failure}`);
  };

  const resourceLimits = { maxYoungGenerationSizeMb: 192 };
  const stride = Math.min(workers, seeds);
  const work = (_, index) => {
    const workerData = { first: from + index, end: from + seeds, stride, deadline };
    return once(
      new Worker(new URL('batch.js', import.meta.url), { workerData, resourceLimits }).on('message', take),
      'exit',
    );
  };
  await Promise.all(Array.from({ length: stride }, work));

  printCounts(sizes, injected, reached);
  // Unless the time ran out, a seed that gave no outcome has failed.
  const tried = Date.now() < deadline ? seeds : tally.passed + tally.failed;
  const { user, system } = process.cpuUsage();
  console.log(`Digest of all traces: ${digest.toString(16)}`);
  console.log(`CPU: ${((user + system) / 1000 / tried).toFixed(1)} ms a seed`);
  if (tally.failed > 0) console.log('Replay a seed: node test/simulator/main.js --seed <seed>');
  return { passed: tally.passed, failed: tried - tally.passed };
}

const options = readOptions();
const { passed, failed } = await (options.seed === undefined ? explore(options) : replay(options.seed));
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
