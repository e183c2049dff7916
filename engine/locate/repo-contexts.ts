import { basename, isAbsolute, join } from 'node:path';
import { readMembership } from '../../actors/cluster/membership.js';
import { ClusterRunner } from '../../actors/cluster/runner.js';
import { childEnvironment } from '../../actors/environment.js';
import type { Forge, ForgeTarget } from '../../actors/forge/forge.js';
import { Git } from '../../actors/git/git.js';
import { FunctionRunner } from '../../actors/jobs/function-runner.js';
import { type JobRunner, LocalRunner } from '../../actors/jobs/runner.js';
import { digest, slugOf } from '../../actors/names.js';
import type { RepoContext, RepoLink } from '../../actors/repo-context.js';
import { RepoContexts } from '../../actors/repo-contexts.js';
import { departed } from '../../plan/departed.js';
import type { Plan, Task } from '../../plan/plan.js';
import { planIn, variableOf } from '../../plan/repositories.js';
import type { Notes } from '../runtime/notes.js';
import { partsOf, type RepoPart } from './repositories.js';
import { type RunLocation, sourcesOf } from './run-location.js';

function runnerOf(
  { folder, functions }: RunLocation,
  given: RunLocation['runner'],
  home?: () => RepoContext,
): JobRunner {
  const root = join(folder, 'jobs');
  const membership = home && readMembership(folder);
  const cluster = membership && new ClusterRunner(root, membership, home);
  const runner = typeof given === 'function' ? given(cluster ?? new LocalRunner(root)) : (given ?? cluster);
  return functions.size > 0 ? new FunctionRunner(root, functions, runner) : (runner ?? new LocalRunner(root));
}

/** Until a repository has its integration branch, as while the bases are checked, jobs are given its base. */
const variablesOf = (allRepos: RepoLink[], notes: Notes) =>
  allRepos.flatMap(({ name, git, branch, base }) => [
    [`${variableOf(name)}_GIT`, git],
    [`${variableOf(name)}_REF`, notes.expectedTipIn(name) === undefined ? base : branch],
  ]);

/** Where the plan of all repositories is. A live engine replaces it when tasks are added or edited. */
type PlanHolder = { readonly plan: Plan };

function contextOf(
  location: RepoPart['location'],
  whole: PlanHolder,
  repo: string | undefined,
  notes: Notes,
  jobs: JobRunner,
): RepoContext {
  const { repository, origin, allRepos = [] } = location;
  let known: { of: Plan; plan: Plan; tasks: Map<string, Task> } | undefined;
  const current = ({ plan } = whole) => {
    if (known?.of !== plan)
      known = { of: plan, plan: planIn(plan, repo), tasks: new Map(plan.tasks.map((task) => [task.id, task])) };
    return known;
  };
  const git = new Git(repository, whole.plan.name);
  const project = slugOf(basename(repository.commonDir.replace(/\/\.git$/, ''))).slice(0, -9);
  const home = join(origin.stateHome, 'ashore');
  // If ashore itself runs as a job, the variables that it was given are not meant for its own jobs.
  const env = Object.entries(childEnvironment()).filter(
    ([name]) => !/^ASHORE_(TASK|ATTEMPT|ROLE|PACKET|RESULT|GIT|REPO|(HOME|REPO_\w+)_(GIT|REF))$/.test(name),
  );
  const forges = new Map<string, Promise<Forge>>();
  const open = async (target: ForgeTarget, own: () => Promise<Forge>) =>
    typeof location.forge === 'function' ? location.forge(target, own) : (location.forge ?? own());
  let signs: boolean | undefined;
  return {
    get plan() {
      return current().plan;
    },
    allRepos,
    isFresh: origin.isFresh,
    landedAs: notes.landedAs,
    wordsOf: notes.wordsOf,
    expectedTip: () => notes.expectedTipIn(repo),
    warn: (about, message) => notes.warn(repo === undefined ? about : `${repo} ${about}`, message),
    planFiles: sourcesOf(origin).filter((source) => !isAbsolute(source)),
    task: (id) => current().tasks.get(id) ?? departed(id, current().plan),
    findTask: (id) => current().tasks.get(id),
    agentsGiven: notes.agentsGiven,
    git,
    async forgeAt(target) {
      const { openForge } = await import('../../actors/forge/index.js');
      // A forge remembers who may write, and when a rate limit ends.
      const key = JSON.stringify({ ...target, git: undefined });
      const forge = forges.get(key) ?? open(target, () => openForge(target, whole.plan.forge));
      forges.set(key, forge);
      return forge;
    },
    jobs,
    functions: location.functions,
    get env() {
      const own = allRepos.length > 0 ? [['ASHORE_REPO', repo ?? '']] : [];
      return Object.fromEntries([...env, ...own, ...variablesOf(allRepos, notes)]);
    },
    runFolder: location.folder,
    worktrees: join(home, `${project}-${digest(repository.commonDir).slice(0, 8)}`, whole.plan.name),
    slots: join(home, 'slots'),
    async signsCommits() {
      signs ??= (await git.text(['config', '--type=bool', '--default=false', 'commit.gpgSign'])) === 'true';
      return signs;
    },
  };
}

/** `parts` say where the plan's repositories are. */
export function contextsOf(
  location: RunLocation,
  parts: RepoPart[],
  whole: PlanHolder,
  runner: RunLocation['runner'],
  notes: Notes,
) {
  const jobs = runnerOf(location, runner, () => contexts.home);
  const each = parts.map((part) => contextOf(part.location, whole, part.plan.repo, notes, jobs));
  const contexts: RepoContexts = new RepoContexts(whole, each);
  return contexts;
}

const noNotes: Notes = {
  expectedTipIn: () => undefined,
  landedAs: () => undefined,
  wordsOf: () => ({ edited: [] }),
  agentsGiven: () => [],
  warn: () => {},
};

/** A context that records nothing. It is the home repository's, unless the location and the plan are a `RepoPart`. */
export const readOnlyContext = (location: RunLocation, plan: Plan) =>
  contextOf(location, { plan }, plan.repo, noNotes, runnerOf(location, undefined));

export const readOnlyContexts = async (location: RunLocation, plan: Plan, expectedTipIn = noNotes.expectedTipIn) =>
  contextsOf(location, await partsOf(location, plan), { plan }, undefined, { ...noNotes, expectedTipIn });
