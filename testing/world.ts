import { findOutOfScope } from '../actors/checks/scope.js';
import { matcher } from '../actors/globs.js';
import { LocalRunner } from '../actors/jobs/runner.js';
import type { RepoContext } from '../actors/repo-context.js';
import { readCommand } from '../actors/sources/command.js';
import { callSource, reportTo } from '../actors/sources/function.js';
import type { World } from '../actors/world.js';
import { notesOf } from '../engine/runtime/notes.js';
import type { Uses } from '../engine/runtime/runtime.js';
import { plainComparison } from '../machines/comparison.js';
import { findingOf } from '../machines/finding.js';
import { ownerOf } from '../machines/keys.js';
import { present } from '../machines/present.js';
import { departed } from '../plan/departed.js';
import { baseEffects, notInMemory } from './base-effects.js';
import { jobEffects, taskOf } from './job-effects.js';
import { markers } from './memory/git.js';
import { repositoryWorld } from './memory/repository.js';
import { fileOf, noFolder, type Order } from './scripted-jobs.js';
import type { Surroundings } from './surroundings.js';

type Used = Uses<'config' | 'records' | 'machines' | 'clock'>;

/** What briefs and packets are worded from. */
function contextOf({ config, records, machines }: Used): RepoContext {
  const { expectedTipIn, ...notes } = notesOf({ records, machines });
  return {
    ...notes,
    ...{ allRepos: [], planFiles: [], env: {}, runFolder: noFolder, worktrees: noFolder, slots: noFolder },
    get plan() {
      return config.plan;
    },
    get git(): never {
      throw notInMemory('git');
    },
    task: (id) => config.task(id) ?? departed(id, config.plan),
    findTask: (id) => config.task(id),
    expectedTip: () => expectedTipIn(undefined),
    forgeAt: () => Promise.reject(notInMemory('forge')),
    signsCommits: async () => false,
    // It runs nothing. A brief asks it only whether jobs run elsewhere, and then looks up no worktree's ports.
    jobs: Object.assign(new LocalRunner(noFolder), { isRemote: true }),
  };
}

/** The `World` of one engine in memory. */
export function memoryWorld(around: Surroundings, process: Order['process'], uses: Used): World {
  const { git, worktrees, jobs, base } = around;
  const { config, machines, clock } = uses;
  const ctx = contextOf(uses);
  const runner = jobs.runnerFor(clock.tick);
  const repository = repositoryWorld({
    git,
    worktrees,
    isGenerated: (path) => matcher(Object.keys(config.plan.generated))(path),
    jobs: () =>
      [...jobs.all.values()].map(({ key, role, end }) => ({
        key,
        isExecutor: role === 'executor',
        hasSucceeded: end?.exit === 0,
      })),
  });
  const sleep = (ms: number, signal: AbortSignal) => clock.sleepUntil(clock.now() + ms, signal);

  return {
    ...repository.effects,
    ...baseEffects(git, base, config.plan.base ?? 'main'),
    ...jobEffects({
      ...{ ctx, git, repository, jobs },
      run: (order) => runner.run({ ...order, process, task: taskOf(order.key) }),
      attemptsOf: (task) => machines.task.contextOf(task)?.attempts ?? 1,
    }),

    async inspect({ key, work, waived }) {
      const [task, before, after] = [ctx.task(ownerOf(key)), git.filesAt(work.base), git.filesAt(work.commit)];
      const changed = git
        .changedBy(work.commit, work.base)
        .filter((path) => path !== fileOf(task.id))
        .map(
          (path) => ({ path, status: !(path in before) ? 'added' : path in after ? 'modified' : 'deleted' }) as const,
        );
      const marked = changed.filter(({ path }) => after[path] === markers);
      return [
        ...marked.map(({ path: file }) =>
          findingOf('markers', work.commit, { title: `${file} still has conflict markers`, file }),
        ),
        ...findOutOfScope(ctx, task, changed).map((objection) => findingOf('scope', work.commit, objection)),
      ].filter(({ id }) => !waived.includes(id));
    },
    compare: async ({ work }) => ({ work, comparison: plainComparison }),
    runHooks: () => Promise.reject(notInMemory('hooks')),

    readSource(question) {
      const command = present(config.plan.source?.command);
      const own = process.functions.get(command);
      const { source = own ? undefined : () => ({ tasks: [] }) } = process.scripts;
      return readCommand(command, async () => source?.() ?? callSource(present(own), 'list', [], sleep), question);
    },
    async report(news) {
      const own = process.functions.get(present(config.plan.source?.report));
      return own && reportTo(own, news, sleep);
    },

    stopJobs: async (key) => void (await runner.stop(key)),
    stopTask: async (task) => void (await runner.stopTask(task)),
    stopAll: runner.stopAll,
    close: runner.close,
  };
}
