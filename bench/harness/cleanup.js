import { endProcesses } from '../../dist/actors/jobs/processes.js';

const pending = new Set();
let keepsRepos = false;

export function keepRepos() {
  keepsRepos = true;
}

/** Gives a function that calls `end` once. If nobody calls that, the end of the benchmark does, Ctrl-C included. */
export function atTheEnd(end) {
  const once = async () => {
    if (pending.delete(once)) await end();
  };
  pending.add(once);
  return once;
}

export async function cleanUp() {
  for (const end of [...pending].reverse()) await end();
}

export async function discard(repo) {
  if (!keepsRepos) return repo.remove();
  await endProcesses(() => repo.processes(), 0);
  console.error(`  kept ${repo.dir}`);
}
