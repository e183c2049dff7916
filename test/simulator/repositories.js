import { ownerOf } from '../../dist/machines/keys.js';
import { planIn, repoOf, reposOf } from '../../dist/plan/repositories.js';
import { FakeGit } from './fakes/git.js';
import { fakeWorld } from './fakes/world.js';
import { Guarantees } from './guarantees.js';

/** A workspace by a name that no other repository has. */
export const qualified = (repo, workspace) => (repo === undefined ? workspace : `${repo}:${workspace}`);
const repoOfWorkspace = (workspace) => (workspace.includes(':') ? workspace.split(':')[0] : undefined);

/** The simulation as one repository sees it: with that one's git, plan and guarantees. */
function viewOf(sim, repo) {
  const own = {
    git: repo === undefined ? sim.git : new FakeGit(sim.timeline),
    whole: sim,
    get plan() {
      return planIn(sim.plan, repo);
    },
  };
  const view = new Proxy(own, {
    get: (_, name) => (name in own ? own[name] : typeof sim[name] === 'function' ? sim[name].bind(sim) : sim[name]),
  });
  own.guarantees = new Guarantees(view);
  return view;
}

/** The repositories of a simulation. Their commits have the same names, so one that strays is taken for another. */
export class Repositories {
  #views;

  constructor(sim) {
    this.sim = sim;
    this.#views = new Map(reposOf(sim.written).map((repo) => [repo, viewOf(sim, repo)]));
  }

  get all() {
    return [...this.#views.values()];
  }

  /** Given a task, a wave, or a key of either. */
  of(key) {
    return this.#views.get(repoOf(this.sim.plan, ownerOf(key)));
  }

  /** What jobs and people tell the guarantees, passed to those of the repository that it is about. */
  guarantees = {
    jobStarts: (order) => this.#views.get(repoOfWorkspace(order.workspace)).guarantees.jobStarts(order),
    jobIsAdopted: (job, order) => this.of(job.key).guarantees.jobIsAdopted(job, order),
    agentLeft: (task, trace) => this.of(task).guarantees.agentLeft(task, trace),
    startsOver: (task) => this.of(task).guarantees.startsOver(task),
    revertIsAsked: (task) => this.of(task).guarantees.revertIsAsked(task),
    acknowledged: (command, receipt) => this.of(command.task ?? '').guarantees.acknowledged(command, receipt),
    cameToRest: () => {
      if (!this.all.some(({ git }) => git.isCheckedOut)) for (const view of this.all) view.guarantees.cameToRest();
    },
  };

  /** As `realWorld` does, it picks a repository for each call. What names none is the home one's. */
  world(life) {
    const { sim } = this;
    const jobs = sim.jobs.runnerFor(() => life.wait(1));
    const worlds = new Map([...this.#views].map(([repo, view]) => [repo, fakeWorld(view, life, jobs)]));
    const home = worlds.get(undefined);
    const repoAt = (key) => repoOf(sim.plan, ownerOf(key));
    const route =
      (name) =>
      async (first, ...rest) => {
        if (/^(spanOf|changedPaths|commitsNotIn)$/.test(name)) return worlds.get(rest[0])[name](first);
        if (typeof first === 'string') return worlds.get(repoAt(first))[name](first, ...rest);
        const repo = first?.whole?.repo ?? first?.repo ?? repoAt(first?.key ?? '');
        const input = first?.workspace ? { ...first, workspace: qualified(repo, first.workspace) } : first;
        return worlds.get(repo)[name](input, ...rest);
      };
    const routed = Object.keys(home).filter((name) => home[name].constructor.name === 'AsyncFunction');
    return {
      ...home,
      ...Object.fromEntries(routed.map((name) => [name, route(name)])),
      async findTraces(tasks) {
        const own = ([repo, world]) => world.findTraces(tasks.filter((task) => repoAt(task) === repo));
        return new Map((await Promise.all([...worlds].map(own))).flatMap((traces) => [...traces]));
      },
      async removeWorktrees(held, repo) {
        const others = [...sim.worktrees.keys()].filter((each) => repoOfWorkspace(each) !== repo);
        return worlds
          .get(repo)
          .removeWorktrees(new Set([...others, ...[...held].map((each) => qualified(repo, each))]));
      },
    };
  }
}
