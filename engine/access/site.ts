import { basename, isAbsolute, join } from 'node:path';
import { childEnvironment } from '../../actors/environment.js';
import { Git } from '../../actors/git/git.js';
import { gitReader } from '../../actors/git/reader.js';
import { FunctionRunner } from '../../actors/jobs/function-runner.js';
import { type JobRunner, LocalRunner } from '../../actors/jobs/runner.js';
import { digest, slugOf } from '../../actors/names.js';
import type { Site } from '../../actors/site.js';
import type { Plan, Task } from '../../plan/plan.js';
import type { Place } from './place.js';

/** Stands in for a task that has left the plan, whose leftover work still needs a commit with a subject. */
const departed = (id: string, plan: Plan): Task => ({
  id,
  title: id,
  needs: [],
  verify: [],
  supersedes: [],
  requires: [],
  forbids: [],
  requirements: {},
  lock: [],
  forbidPatterns: [],
  allowEmpty: false,
  allowTestChanges: false,
  attempts: 1,
  infraRetries: 0,
  timeout: plan.timeout,
  idle: plan.timeout,
});

function runnerOf({ folder, functions }: Place, given: Place['runner']): JobRunner {
  const root = join(folder, 'jobs');
  const runner = typeof given === 'function' ? given(new LocalRunner(root)) : given;
  return functions.size > 0 ? new FunctionRunner(root, functions, runner) : (runner ?? new LocalRunner(root));
}

export function siteOf(place: Place, plan: Plan, notes: Pick<Site, 'anchor' | 'warn'>, runner?: Place['runner']): Site {
  const { repository, origin } = place;
  const git = new Git(repository, plan.name);
  const tasks = new Map(plan.tasks.map((task) => [task.id, task]));
  const project = slugOf(basename(repository.commonDir.replace(/\/\.git$/, ''))).slice(0, -9);
  const home = join(origin.stateHome, 'ashore');
  // If we are a job ourselves, what we were told is not meant for our own jobs.
  const env = Object.entries(childEnvironment()).filter(
    ([name]) => !/^ASHORE_(TASK|ATTEMPT|ROLE|PACKET|RESULT|GIT)$/.test(name),
  );
  let signs: boolean | undefined;
  return {
    ...notes,
    plan,
    planFile: origin.source === null || isAbsolute(origin.source) ? undefined : origin.source,
    task: (id) => tasks.get(id) ?? departed(id, plan),
    git,
    reader: gitReader(repository),
    jobs: runnerOf(place, runner),
    env: Object.fromEntries(env),
    worktrees: join(home, `${project}-${digest(repository.commonDir).slice(0, 8)}`, plan.name),
    slots: join(home, 'slots'),
    async signsCommits() {
      signs ??= (await git.text(['config', '--type=bool', '--default=false', 'commit.gpgSign'])) === 'true';
      return signs;
    },
  };
}

/** For looking only: it records nothing. */
export const onlookerSite = (place: Place, plan: Plan, anchor?: string) =>
  siteOf(place, plan, { anchor: () => anchor, warn: () => {} });
