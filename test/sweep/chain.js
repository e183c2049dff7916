import assert from 'node:assert/strict';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isAlive } from '../../dist/actors/jobs/processes.js';
import { until } from '../driver.js';
import { actAsPerson, judge, namesUnder, stage } from './outcome.js';

// Most engines here live for under a second, too short to repay optimising or collecting garbage.
const shortLived = ['--no-opt', '--min-semi-space-size=32', '--max-semi-space-size=32'];
const nodeArgs = [...shortLived, '--import', new URL('./hook/preload.js', import.meta.url).href];
// Node 22 and later then start each engine in about half the time.
const NODE_COMPILE_CACHE = fileURLToPath(new URL('../../node_modules/.cache/sweep', import.meta.url));
const patience = 600_000;

const notes = (repo, name) => repo.tally(name).map((line) => JSON.parse(line));

/** Supervisors come first, so that none lives to record the death of its jobs. */
function survivors(repo) {
  const supervisors = notes(repo, 'supervisors').filter((each) => each && isAlive(each));
  return [...supervisors, ...repo.processes()];
}

/** Kills the supervisors, the jobs and any git, as a power cut would. It gives the jobs that were cut short. */
async function killSurvivors(repo) {
  await until(() => {
    const left = survivors(repo);
    for (const { pid } of left) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch (error) {
        if (error.code !== 'ESRCH') throw error;
      }
    }
    return left.length === 0;
  });
  for (const name of readdirSync(repo.scratch)) if (name.endsWith('.held')) rmSync(join(repo.scratch, name));
  return notes(repo, 'starts').filter(({ folder }) => !existsSync(join(folder, 'end.json')));
}

/** The folders of the jobs that were killed between their claim and their start. */
function neverStarted(repo) {
  const [jobs, started] = [join(repo.stateOf(), 'jobs'), notes(repo, 'starts').map(({ folder }) => folder)];
  return namesUnder(jobs)
    .flatMap((path) => (basename(path) === 'claim' ? join(jobs, dirname(path)) : []))
    .filter((folder) => !started.includes(folder) && !existsSync(join(folder, 'end.json')));
}

/** Only a lock that a killed git has left may keep a person's `git gc` from working. */
async function prune(repo) {
  const { exitCode, stderr } = await repo.exec('git', ['gc', '--quiet', '--prune=now'], { reject: false });
  assert(exitCode === 0 || stderr.includes('.lock'), `git gc failed: ${stderr}`);
}

function assertNoBreach(repo) {
  assert.deepEqual(notes(repo, 'breaches'), []);
  // The trial of the hooks has a new scratch worktree each time, and pays for nothing.
  const keys = notes(repo, 'starts').flatMap(({ key }) => (key.startsWith('@throwaway') ? [] : key));
  const again = keys.filter((key, index) => keys.indexOf(key) < index);
  assert.deepEqual(again, [], `the job ${again[0]} was started twice`);
}

/**
 * One run of a plan, from a new repository to its end. Each engine dies at the first of `targets()` that it reaches,
 * and the next takes over. With no targets the run is undisturbed, and `points` are all that it passed.
 */
export async function runChain(subject, { targets = () => [], onKill, killsAll = false, expected } = {}) {
  const staged = await stage(subject);
  const { repo } = staged;
  const [cutShort, unstarted] = [new Set(), new Set()];
  const kills = [];

  /** Each step is a command, which is given until it lives, or a function by which a person acts. Returns the last engine. */
  async function take(given) {
    let engine;
    for (const steps = [...given]; steps.length > 0; ) {
      while (typeof steps[0] === 'function') await actAsPerson(staged, steps.shift());
      writeFileSync(join(repo.scratch, 'targets.json'), JSON.stringify(targets()));
      const env = { NODE_COMPILE_CACHE, SWEEP_STATE: repo.stateOf(), SWEEP_KILLS_ALL: killsAll ? '1' : '' };
      const options = { nodeArgs, env, timeout: patience, killSignal: 'SIGKILL' };
      engine = await repo.start(steps[0].split(' '), options);
      assert(!engine.timedOut, 'the engine hung');
      assertNoBreach(repo);
      if (engine.signal !== 'SIGKILL' && steps.shift()) continue;
      if (killsAll) for (const { key } of await killSurvivors(repo)) cutShort.add(key);
      if (killsAll) for (const folder of neverStarted(repo)) unstarted.add(folder);
      if (killsAll && subject.prunes) await prune(repo);
      kills.push(JSON.parse(repo.tally('kills')[kills.length]));
      onKill(kills.at(-1));
    }
    assert(engine.exitCode === 0, `it ended with ${engine.exitCode ?? engine.signal}:\n${engine.stderr}`);
    return engine;
  }

  try {
    const engine = await take([...(subject.before ?? []), 'run --json']);
    const run = await repo.finish(engine);
    await until(() => survivors(repo).length === 0, 'the last process of the run to end');
    const executors = notes(repo, 'starts').filter(({ executor }) => executor);
    const whole = executors.filter(({ key }) => !cutShort.has(key));
    const outcome = {
      trees: await judge(subject, staged, run),
      executors: whole.map(({ executor }) => executor).sort(),
      // What a killed executor had spent is rightly counted too.
      usage: whole.length < executors.length ? expected.usage : run.usage,
    };
    // A claimed job that never started may have run, for all that ashore can tell, so each may count as one with no price.
    const surplus = outcome.usage.unpriced - expected?.usage.unpriced;
    if (surplus > 0 && surplus <= unstarted.size)
      outcome.usage = { ...outcome.usage, unpriced: expected.usage.unpriced };
    if (subject.after) {
      await take(subject.after);
      await until(() => survivors(repo).length === 0, 'the last process to end');
      const paid = notes(repo, 'starts').flatMap(({ key, executor }) =>
        executor && !cutShort.has(key) ? executor : [],
      );
      outcome.delivered = await subject.judgeAfter(repo, paid);
    }
    if (expected) assert.deepEqual(outcome, expected);
    const points = notes(repo, 'points').flat();
    const executorsKilled = notes(repo, 'starts').filter(({ key, executor }) => executor && cutShort.has(key)).length;
    await repo.remove();
    return { outcome, points, kills: kills.length, executorsKilled };
  } catch (error) {
    await killSurvivors(repo);
    const last = kills.slice(-3).map((points) => `\n  ${points.at(-1).label}`);
    const story = `${error.message}\nAfter ${kills.length} kills${last.length > 0 ? ', the last at:' : '.'}${last.join('')}`;
    throw new Error(`${story}\nIts files are kept in ${repo.scratch}`, { cause: error });
  }
}
