import { join } from 'node:path';
import { listeningSockets, namesIn, processesOf } from '../machine.js';
import { backlog } from '../month.js';
import { checkJobs } from '../project.js';

// These look before each kill of everything, which would hide a leak. They look again while the engine is idle after the
// last task, and once it has gone.

/**
 * An idle engine keeps its own children: a supervisor, and the shells and readers through which it runs git.
 * Of a busy engine's processes, only those of a closed issue have leaked for certain.
 */
export function* auditProcesses({ project: { repo }, engine, team, isBusy, isOver }) {
  const closed = new Set([...team.issues.keys()].flatMap((each) => (team.open.has(each) ? [] : `issue-${each}`)));
  const all = processesOf(repo).filter(({ task }) => !isBusy || closed.has(task));
  const isEngines = ({ pid, parent, job }) =>
    job === repo.scratch && (pid === engine.pid || all.some((each) => each.pid === parent && isEngines(each)));
  for (const { pid, command } of all.filter((each) => isOver || !isEngines(each)))
    yield `${pid} still runs: ${command.length > 100 ? `…${command.slice(-100)}` : command}`;
}

/** A busy engine may be using the latest service of each workspace. */
export function* auditPorts({ project: { log }, isBusy }) {
  const [listening, services] = [listeningSockets(), log.all('listens')];
  const latest = new Map(services.map((each) => [each.slot, each]));
  for (const { about } of services.filter((each) => !isBusy || latest.get(each.slot) !== each))
    if (listening.has(about[1])) yield `a service still listens on ${about[0]}`;
}

/** A live run may keep a worktree for each open issue, the sync and each list of checks. One that is done keeps none. */
export async function* auditWorkspaces({ project: { repo, host, temporary }, isOver }) {
  const state = join(repo.env.XDG_STATE_HOME, 'ashore');
  const inside = (folder) => namesIn(folder).map((name) => join(folder, name));
  const worktrees = inside(state)
    .flatMap(inside)
    .flatMap(inside)
    .filter((each) => namesIn(each).includes('.git'));
  if (worktrees.length > (isOver ? 0 : backlog + 1 + checkJobs))
    yield `${worktrees.length} worktrees are left, such as ${worktrees[0]}`;
  if (!isOver) return;
  for (const name of namesIn(temporary).filter((each) => each !== 'node-compile-cache'))
    yield `${join(temporary, name)} is left`;
  const tracking = await repo.git('for-each-ref', '--count=1', '--format=%(refname)', 'refs/remotes/origin/ashore');
  if (tracking) yield `${tracking} is left`;
  for (const branch of await host.branches()) if (branch !== 'main') yield `the forge still has the branch ${branch}`;
}
