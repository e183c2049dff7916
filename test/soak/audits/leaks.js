import { join } from 'node:path';
import { listeningSockets, namesIn, processesOf } from '../machine.js';
import { backlog } from '../month.js';
import { checkJobs } from '../project.js';

// These look twice: while the engine is idle after the last task, and once it has gone.

/** An idle engine keeps its own children: a supervisor, and the shells and readers through which it runs git. */
export function* auditProcesses({ project: { repo }, engine, isOver }) {
  const all = processesOf(repo);
  const isEngines = ({ pid, parent, job }) =>
    job === repo.scratch && (pid === engine.pid || all.some((each) => each.pid === parent && isEngines(each)));
  for (const { pid, command } of all.filter((each) => isOver || !isEngines(each)))
    yield `${pid} still runs: ${command.length > 100 ? `…${command.slice(-100)}` : command}`;
}

export function* auditPorts({ project: { log } }) {
  const listening = listeningSockets();
  for (const { about } of log.all('listens'))
    if (listening.has(about[1])) yield `a service still listens on ${about[0]}`;
}

/** A live run may keep a worktree for each open issue, the sync and each list of checks. One that is done keeps none. */
export async function* auditWorkspaces({ project: { repo, host, temporary }, isOver }) {
  const state = join(repo.env.XDG_STATE_HOME, 'ashore');
  const found = await repo.sh(`find '${state}' -maxdepth 4 -name .git -printf '%h\\n'`);
  const worktrees = found.split('\n').filter(Boolean);
  if (worktrees.length > (isOver ? 0 : backlog + 1 + checkJobs))
    yield `${worktrees.length} worktrees are left, such as ${worktrees[0]}`;
  if (!isOver) return;
  for (const name of namesIn(temporary).filter((each) => each !== 'node-compile-cache'))
    yield `${join(temporary, name)} is left`;
  const tracking = await repo.git('for-each-ref', '--count=1', '--format=%(refname)', 'refs/remotes/origin/ashore');
  if (tracking) yield `${tracking} is left`;
  for (const branch of await host.branches()) if (branch !== 'main') yield `the forge still has the branch ${branch}`;
}
