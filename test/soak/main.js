import { dirname } from 'node:path';
import { parseArgs } from 'node:util';
import { endProcesses } from '../../dist/actors/jobs/processes.js';
import { closeGitea, hasGitea } from '../scenarios/forge/gitea-host.js';
import { breaks } from './breaks.js';
import { end, leaksIn } from './ending.js';
import { Engine } from './engine.js';
import { Killer } from './killer.js';
import { processesOf } from './machine.js';
import { liveThrough } from './month.js';
import { newProject } from './project.js';
import { fewestTasks, scriptOf } from './script.js';
import { Speed } from './speed.js';
import { Team } from './team.js';

// node test/soak/main.js [--tasks N] [--seed S] [--break <audit>]
//
// The seed fixes which trouble meets which task. The timing of the real processes differs from run to run.

const text = (value) => ({ type: 'string', default: value });
const { values: flags } = parseArgs({ options: { tasks: text('1000'), seed: text('1'), break: text(undefined) } });
const [tasks, seed] = [Number(flags.tasks), Number(flags.seed)];
if (!Number.isInteger(tasks) || tasks < fewestTasks) throw new Error(`--tasks takes a number from ${fewestTasks} up.`);
if (!Number.isInteger(seed)) throw new Error('--seed takes a whole number.');
if (flags.break !== undefined && !Object.hasOwn(breaks, flags.break))
  throw new Error(`--break takes one of: ${Object.keys(breaks).join(', ')}.`);
if (!hasGitea) throw new Error('The soak needs `gitea` on the PATH, or GITEA_BIN.');

/** The soak fails unless each of these has happened. */
const counts = new Map(
  [
    ...[
      'the engine',
      'the engine in a request',
      'the agent',
      'the service',
      'the check',
      'everything',
      'the forge',
    ].map((victim) => `kills of ${victim}`),
    ...['dependencies', 'questions', 'reviews', "failures of the forge's CI", 'pushes by the teammate'],
    ...["strangers' comments", 'days on which the cap bound'],
  ].map((name) => [name, 0]),
);
const count = (name) => counts.set(name, counts.get(name) + 1);

function countFrom(log) {
  const jobsTo = (pattern) => log.all('began').filter(({ about }) => pattern.test(about)).length;
  counts.set('agents that crashed', jobsTo(/^crash/)).set('repairs', jobsTo(/^mend/));
  counts.set('conflicts', jobsTo(/^resolve/)).set('rulings by a judge', jobsTo(/^judge/));
  counts.set('cheats tried', log.all('cheated').length).set('daemons left by agents', log.all('strayed').length);
  counts.set("agents' jobs", jobsTo(/./)).set('checks passed', log.all('passed').length);
  counts.set('services started', log.all('listens').length);
}

async function soak(project) {
  const engine = new Engine(project.repo, flags.break);
  const team = new Team({ project, count, killForge: () => killer.killForge() });
  const faults = [];
  const lookForLeaks = async () => faults.push(...(await leaksIn({ project, engine, team, isBusy: true })));
  const killer = new Killer({ project, engine, count, lookForLeaks, isIssue: (number) => team.issues.has(number) });
  engine.start();
  const [speed, began] = [new Speed(project, engine, tasks), Date.now()];
  function onProgress(closed, day) {
    speed.note(closed);
    if (closed % 20 > 0) return;
    const seconds = Math.round((Date.now() - began) / 1000);
    console.log(`day ${day}: ${closed} of ${tasks} merged after ${seconds} s, with ${Math.round(engine.cpu)} s of CPU`);
  }
  const parts = { project, engine, team, killer, count, onProgress };
  const days = await liveThrough(scriptOf(seed, tasks), parts).finally(() => killer.stop());
  faults.push(...(await end(parts)));

  countFrom(project.log);
  console.log(`\n${tasks} tasks in ${days} days, with seed ${seed}:`);
  for (const [name, times] of counts) console.log(`${String(times).padStart(7)}  ${name}`);
  console.log(`\n${speed}`);
  return [...faults, ...[...counts].flatMap(([name, times]) => (times > 0 ? [] : `there were no ${name}`))];
}

const project = await newProject();
const { repo, host } = project;
console.log(`Soaking in ${repo.scratch}`);
const interrupted = new Promise((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => resolve([`the soak got ${signal}`]));
});
const faults = await Promise.race([soak(project).catch((error) => [error.stack]), interrupted]);
await endProcesses(() => processesOf(repo), 0);
if (faults.length > 0) {
  await host.server.kill();
  console.log(`\nThe soak failed:\n${faults.slice(0, 30).join('\n')}`);
  if (faults.length > 30) console.log(`and ${faults.length - 30} more`);
  console.log(`\nIts files are kept in ${repo.scratch}, and the forge's in ${dirname(dirname(dirname(host.bare)))}.`);
} else {
  await Promise.all([repo.remove(), closeGitea()]);
  console.log('\nEvery guarantee held.');
}
process.exit(faults.length > 0 ? 1 : 0);
