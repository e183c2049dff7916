import { setTimeout as sleep } from 'node:timers/promises';
import { clusterFor } from '../test/cluster/cluster.js';
import { tallies, until } from '../test/driver.js';
import { inRepoOf, verify } from './harness/repository.js';
import { idsOf } from './harness/shapes.js';
import { atLeast, duration, figure } from './harness/table.js';
import { requireLanded, settle, timed, whileRunning } from './harness/timed.js';
import { cpuOfTree } from './harness/usage.js';

// The server, the remote and the workers are all on this machine. `temporal` must be on the PATH.

export const settings = { tasks: 18, sleep: 6, landings: 60, watched: 20, files: 200, rounds: 1 };

const onCluster = ({ files }, workers, seats, use) =>
  inRepoOf(files, async (repo) => {
    const cluster = await clusterFor(repo);
    await Promise.all(idsOf(workers).map((name) => cluster.worker(name, ['-j', String(seats)])));
    await settle(repo);
    return use(repo, cluster);
  });

const tasksOf = (count, first) => idsOf(count).map((id) => ({ id, run: `${first}; echo ${id} > ${id}.txt` }));

/** Only the coordinator ends meanwhile, so the CPU time is its own and that of its git commands. */
const landing = (tasks) => async (repo, cluster) => {
  const plan = { jobs: 6, verify, tasks };
  const sample = await timed(() => cluster.start(plan, { reject: true }));
  await requireLanded(repo, plan);
  return sample;
};

const watching = (count) => async (repo, cluster) => {
  const engine = cluster.start({ jobs: count, tasks: tasksOf(count, `${tallies('began')}; sleep 1000`) });
  await whileRunning(engine, () => repo.tally('began').length === count, 'every job to begin');
  await until(async () => (await repo.status()).tasks.every(({ activity }) => /^on [\w-]+$/.test(activity)));
  const [before, began] = [cpuOfTree(engine.pid), performance.now()];
  await sleep(10_000);
  return { cpu: ((cpuOfTree(engine.pid) - before) / count / (performance.now() - began)) * 1000 };
};

export async function run(sizes, compare) {
  const { tasks, landings, watched } = sizes;
  const sleepers = landing(tasksOf(tasks, `sleep ${sizes.sleep}`));
  const { one, three, instant, idle } = await compare({
    one: () => onCluster(sizes, 1, 1, sleepers),
    three: () => onCluster(sizes, 3, 1, sleepers),
    instant: () => onCluster(sizes, 3, 2, landing(tasksOf(landings, 'true'))),
    idle: () => onCluster(sizes, 1, watched, watching(watched)),
  });
  const rate = ({ ms }) => `${figure((tasks / ms) * 60_000)} tasks a minute`;
  return [
    {
      work: `${tasks} tasks that sleep ${sizes.sleep} s, on three workers`,
      ashore: rate(three),
      beside: `one worker: ${rate(one)}`,
      ratio: one.ms / three.ms,
      target: atLeast(2.5),
    },
    {
      work: `a landing on a cluster, of ${landings} trivial tasks`,
      ashore: `${duration(instant.ms / landings)} (the coordinator's CPU ${duration(instant.cpu / landings)})`,
    },
    { work: `following a job on a worker, of ${watched}`, ashore: `CPU ${duration(idle.cpu)} a second` },
  ];
}
