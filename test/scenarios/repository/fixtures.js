import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { agent, tallies, waitsAt } from '../../driver.js';
import { cutPower } from '../crashes/wreckage.js';

/** Every file below a folder, with its content's digest and its time, so that any write shows. */
export function filesBelow(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).map((entry) => {
    const path = join(entry.parentPath, entry.name);
    const content = entry.isFile() && createHash('sha1').update(readFileSync(path)).digest('hex');
    return [relative(folder, path), content ? `${content} ${lstatSync(path).mtimeMs}` : ''];
  });
  return Object.fromEntries(entries);
}

/** The folders of the worktrees that ashore has for any repository of this test. */
export async function worktreesOf(repo) {
  const found = await repo.sh(`find "$XDG_STATE_HOME" -mindepth 4 -maxdepth 4 -type d 2>/dev/null || true`);
  return found.split('\n').filter((path) => /\/(work|check)-[\d_]+$/.test(path));
}

/** Whether some ref under refs/ashore/ has this file. */
export async function isKept(repo, file) {
  return (await repo.git('log', '--glob=refs/ashore/*', '--format=%H', '--', file)) !== '';
}

/** A command that notes its worktree, which `repo.tally('where')` gives, and waits. */
export const pausesAt = (name) => `${tallies('where', '$PWD')}; ${waitsAt(name)}`;

/** Starts a run, and stops it with Ctrl-C once this many commands wait at the gate. */
export async function stopAt(repo, gate, times = 1) {
  const engine = repo.start();
  await repo.reached(gate, times);
  engine.kill('SIGINT');
  return repo.finish(engine);
}

/** Starts a run, and kills the engine and its jobs as a power cut would, once a command waits at the gate. */
export async function cutPowerAt(repo, gate) {
  const engine = repo.start();
  await repo.reached(gate);
  await repo.kill(engine);
  await cutPower(repo);
}

/** Runs two agents that each add a line to the file as `main` has it, and that settle no conflict. */
export async function appendAtOnce(repo, file) {
  const script = `grep -q '^<<<' ${file} && exit 1; ${waitsAt('both')}; echo $ASHORE_TASK >> ${file}`;
  repo.plan({ base: 'main', attempts: 1, ...agent(script), tasks: ['a', 'b'].map((id) => ({ id, prompt: 'Add.' })) });
  const engine = repo.start();
  await repo.reached('both', 2);
  repo.open('both');
  return repo.finish(engine);
}
