import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { peer } from './harness/peers.js';
import { inRepoOf } from './harness/repository.js';
import { startPostgres } from './harness/steps/postgres.js';
import { stepsEach } from './harness/steps/steps.js';
import { atLeast, duration, whole } from './harness/table.js';
import { node, settle } from './harness/timed.js';

/** How many machines run one at a time, and how many run `atOnce`. */
export const settings = { alone: 100, together: 1500, atOnce: 100, warmUp: 300, rounds: 3 };

const dbosVersion = '5.3.0';

const measure = (name, order) =>
  inRepoOf(1, async (repo) => {
    await settle(repo);
    const program = fileURLToPath(new URL(`./harness/steps/steps-${name}.js`, import.meta.url));
    return JSON.parse(node(repo, program, JSON.stringify(order)));
  });

async function withDbos(postgres, sdk, order) {
  await postgres.query('postgres', 'create database bench');
  const figures = await measure('dbos', { ...order, sdk, url: postgres.urlOf('bench'), server: postgres.pid });
  const count = async (rows) => Number(await postgres.query('bench', `select count(*) from dbos.${rows}`));
  const all = order.warmUp + order.machines;
  assert.equal(await count("workflow_status where status = 'SUCCESS'"), all);
  assert.equal(await count('operation_outputs'), all * stepsEach);
  await postgres.query('postgres', 'drop database bench');
  return figures;
}

export async function run({ alone, together, atOnce, warmUp }, compare) {
  const sdk = await peer('@dbos-inc/dbos-sdk', dbosVersion);
  const postgres = await startPostgres();

  async function linesFor(how, order, limit) {
    const { ashore, dbos, disk, xstate } = await compare({
      ashore: () => measure('ashore', order),
      dbos: () => withDbos(postgres, sdk, order),
      disk: () => measure('disk', order),
      xstate: () => measure('xstate', order),
    });
    const steps = order.machines * stepsEach;
    const rate = ({ ms, cpu }) => `${whole((1000 * steps) / ms)} steps/s (CPU ${duration(cpu / steps)} a step)`;
    const beside = (name, other, target) => ({
      work: `durable machines of ${stepsEach} steps, ${how}`,
      ashore: rate(ashore),
      beside: `${name}: ${rate(other)}`,
      ratio: other.ms / ashore.ms,
      target,
    });
    return [
      beside(`DBOS ${dbosVersion} on PostgreSQL ${postgres.version}`, dbos, atLeast(limit)),
      beside('append and sync', disk),
      beside('XState alone, storing nothing', xstate),
    ];
  }

  try {
    return [
      ...(await linesFor('one at a time', { warmUp, machines: alone, atOnce: 1 }, 5)),
      ...(await linesFor(`${atOnce} at once`, { warmUp, machines: together, atOnce }, 10)),
    ];
  } finally {
    await postgres.stop();
  }
}
