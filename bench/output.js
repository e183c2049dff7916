import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { agent, tallies, waitsAt } from '../test/driver.js';
import { inRepoOf, verify } from './harness/repository.js';
import { atMost, megabytes } from './harness/table.js';
import { requireLanded, whileRunning } from './harness/timed.js';
import { peakMemoryOf } from './harness/usage.js';

export const settings = { megabytes: 600, rounds: 1 };

const prints = (bytes) => `yes 'a line of what a build prints, of about the usual length' | head -c ${bytes}`;
/** It notes its parent, which is the supervisor, and waits. */
const pausesAt = (name) => `${tallies(name, '$PPID')}; ${waitsAt(name)}`;

const bytesReadBy = (pid) => Number(/^rchar: (\d+)/m.exec(readFileSync(`/proc/${pid}/io`, 'latin1'))[1]);

async function measure(repo, bytes) {
  const steps = [pausesAt('silent'), prints(bytes / 10), pausesAt('tenth'), prints(bytes - bytes / 10)];
  const command = [...steps, pausesAt('all'), 'echo done > done.txt'].join('; ');
  const plan = { verify, ...agent(command), tasks: [{ id: 'loud', prompt: 'Print.' }] };
  repo.plan(plan);
  const engine = repo.start(['run']);

  const peaks = {};
  for (const name of ['silent', 'tenth', 'all']) {
    const supervisor = await whileRunning(engine, () => repo.tally(name)[0], `the executor to reach "${name}"`);
    if (name === 'all') await whileRunning(engine, () => bytesReadBy(supervisor) >= bytes, 'the output to be read');
    peaks[name] = peakMemoryOf(engine.pid) + peakMemoryOf(supervisor);
    repo.open(name);
  }
  const { exitCode, stderr } = await engine;
  assert.equal(exitCode, 0, stderr);
  await requireLanded(repo, plan);
  return peaks;
}

export async function run(sizes, compare) {
  const bytes = sizes.megabytes * 1e6;
  const { silent, tenth, all } = (await compare({ ashore: () => inRepoOf(200, (repo) => measure(repo, bytes)) }))
    .ashore;
  const beside = (name, peak, target) => ({
    work: `peak memory of the engine and its supervisor, once an executor has printed ${megabytes(bytes)}`,
    ashore: megabytes(all),
    beside: `${name}: ${megabytes(peak)}`,
    ratio: all / peak,
    target,
  });
  return [beside('before it printed', silent, atMost(1.05)), beside(`after ${megabytes(bytes / 10)}`, tenth)];
}
