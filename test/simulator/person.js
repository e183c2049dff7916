import { carryOut } from '../../dist/engine/commands/carry-out.js';
import { followedBy } from '../../dist/machines/task/follow-up.js';
import { allDependentsOf, dependentsOf } from '../../dist/plan/graph.js';
import { Refusal } from '../../dist/plan/refusal.js';
import { pushToBase } from './fakes/base.js';
import { byHand } from './fakes/programs.js';

/** Someone who looks at the run now and then, and does not always choose well. */
export class Person {
  #given = 0;

  constructor(sim) {
    this.sim = sim;
  }

  #signed(command) {
    return { ...command, by: `command ${++this.#given}` };
  }

  anyCommand(wanted) {
    const { random, plan, audit } = this.sim;
    const task = (plan.tasks.find(({ id }) => id === wanted) ?? random.pick(plan.tasks)).id;
    const { path = 'pending', context } = audit.machine(`task/${task}`) ?? {};
    const signal = this.sim.steps.anySignal(task);
    if (signal && random.chance(0.6)) return this.#signed(signal);
    const finding = random.pick(context?.findings ?? [])?.id;
    const retries = path === 'blocked' ? 8 : 0.3;
    const verdicts = /approving|ruling/.test(path) ? 10 : 0.1;
    const words = `words ${this.#given}`;
    const isCommented = this.#given % 2 === 0 && context?.work && context.policy?.kind === 'agent';
    const comments = isCommented ? [{ file: 'file', line: 1, text: `on a line, ${words}` }] : undefined;
    const kind = random.weighted({
      ...{ cancel: 4, skip: 1, stop: 2, steer: 2, set: 1, retry: retries, note: retries / 2, recheck: retries },
      ...{ claim: /blocked|manual|claimed/.test(path) ? 12 : 0.3, submit: context?.loan ? 12 : 0.1 },
      revert: path === 'landed' ? 25 : 0.1,
      ...{ sync: 3, finish: path === 'landed' ? 25 : 1 },
      ...{ approve: verdicts, reject: verdicts },
      ...{ waive: finding ? retries * 2 : 0, answer: path.endsWith('question') ? 20 : 0.3 },
    });
    // A cascade from a task that this one needs has at least one dependent to take with it.
    const cascade = { task: random.pick(plan.tasks.find(({ id }) => id === task).needs) ?? task, cascade: true };
    const command = {
      stop: { type: 'stop' },
      sync: { type: 'sync' },
      finish: { type: 'finish', pr: random.chance(0.4) },
      skip: { type: 'skip', task, ...(random.chance(0.5) && cascade) },
      revert: { type: 'revert', task, ...(random.chance(0.6) && cascade) },
      reject: { type: 'reject', task, note: random.pick([undefined, words]), comments },
      steer: { type: 'steer', task, text: words },
      set: { type: 'set', task, values: { attempts: random.between(1, 3) } },
      note: { type: 'retry', task, note: words, comments },
      recheck: { type: 'retry', task, recheck: true },
      waive: { type: 'waive', task, finding },
      answer: { type: 'answer', task, text: words },
    }[kind];
    return this.#signed(command ?? { type: kind, task });
  }

  /** What lets every held task go on. */
  remedies() {
    const asking = this.sim.audit.machines('task/').filter(({ path }) => path.endsWith('question'));
    const answers = asking.map(({ context }) => ({ type: 'answer', task: context.name, text: 'this one' }));
    const waiting = this.sim.audit.machines('task/').filter(({ path }) => /approving|ruling/.test(path));
    const approvals = waiting.map(({ context }) => ({ type: 'approve', task: context.name }));
    const budget = this.sim.plan.budget ? [{ type: 'set', values: { budget: 1000 } }] : [];
    const held = this.sim.plan.tasks.filter(
      ({ id, budget }) =>
        budget &&
        (!/^(landed|skipped|answered)/.test(this.sim.audit.machine(`task/${id}`)?.path) ||
          this.sim.steps.waitsForPerson(id)),
    );
    const own = held.map(({ id }) => ({ type: 'set', task: followedBy(id), values: { budget: 1000 } }));
    return [{ type: 'retry' }, ...answers, ...approvals, ...this.sim.steps.remedies(), ...budget, ...own].map(
      (command) => this.#signed(command),
    );
  }

  /** What moves each task that is to be done by hand, once an engine is there to prepare its worktree. */
  errands() {
    const tasks = this.sim.audit.machines('task/').filter(({ path }) => /manual$|claimed$/.test(path));
    return tasks.flatMap(({ context }) =>
      ['claim', 'submit'].map((type) => this.#signed({ type, task: context.name })),
    );
  }

  /** A refusal is an answer like any other. */
  async give(engine, command, isLive) {
    const { sim } = this;
    const name = command.recheck ? 'recheck' : `${command.type}${command.cascade ? ' --cascade' : ''}`;
    const meddles = ['cancel', 'skip', 'steer', 'reject', 'submit', 'revert'].includes(command.type);
    if (meddles || command.verdict === 'fail') sim.hasMeddled = true;
    sim.log(`${command.by}: ${name} ${command.task ?? ''}`);
    sim.steps.isCommanded(command);
    for (const { guarantees } of sim.repositories.all) guarantees.pulls.isCommanded(command);
    try {
      const above = command.cascade ? allDependentsOf(dependentsOf(engine.config.plan.tasks), command.task) : [];
      if (command.type === 'revert') for (const id of [command.task, ...above]) sim.guarantees.revertIsAsked(id);
      if (command.type === 'sync' && sim.random.chance(0.7)) this.push();
      const receipt = await carryOut(engine, command, isLive || /sync|finish/.test(command.type));
      sim.guarantees.acknowledged(command, receipt);
      if (command.type === 'skip') {
        const left = above.filter((id) => !/^(skipped|landed|reverting)/.test(sim.audit.machine(`task/${id}`)?.path));
        const wasLanded = (id) => engine.machines.task.contextOf(id)?.reverted;
        sim.require(left.every(wasLanded), `${left} outlived the skip of ${command.task} with its dependents`);
      }
      // Two commands may be given at once, and the other may have taken the worktree back.
      if (receipt.claim && engine.machines.task.states.get(command.task).path.endsWith('claimed')) {
        const task = sim.plan.tasks.find(({ id }) => id === command.task);
        byHand(sim, sim.worktrees.get(receipt.claim.worktree), task, `hand-${++this.#given}`);
      }
      sim.note(`${name} ${isLive ? 'to a live engine' : 'with no engine'}`, command.by);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      sim.note('command refused', error.message);
    }
  }

  commit() {
    const { random, timeline, repositories } = this.sim;
    const { git } = random.pick(repositories.all);
    if (!git.tip) return;
    const path = this.sim.isFlawless ? 'readme' : random.pick(['readme', 'shared']);
    git.tip = git.commit({ ...git.filesAt(git.tip), [path]: `at ${timeline.now}` }, git.tip, 'a person').commit;
    this.sim.note("person's commit on the branch");
  }

  push() {
    const view = this.sim.random.pick(this.sim.repositories.all);
    pushToBase(view, view.git);
    this.sim.note("teammate's commit on the base");
  }

  editPlan() {
    const task = this.sim.random.pick(this.sim.written.tasks);
    task[task.run === undefined ? 'prompt' : 'run'] += ' better';
    this.sim.isAtRest = false;
    this.sim.note('plan edited', task.id);
  }

  /** The plan with one more task, or with another prompt or command for a task that has not landed, or is delivered. */
  nextPlan() {
    const { random, written, audit } = this.sim;
    const task = random.pick(written.tasks);
    const { context } = audit.machine(`task/${task.id}`) ?? {};
    const job = task.run === undefined ? 'prompt' : 'run';
    if (random.chance(0.5) && (!context?.commit || context.delivered)) {
      this.sim.hasMeddled = true;
      this.sim.note('task edited in a live engine', task.id);
      const edited = { ...task, [job]: `${task[job]} better` };
      return { ...written, tasks: written.tasks.map((each) => (each === task ? edited : each)) };
    }
    const id = `z${written.tasks.length}`;
    this.sim.note('task added to a live engine', id);
    const added = { ...task, id, [job]: `make ${id}`, verify: [], supersedes: [], wave: written.tasks.at(-1).wave };
    return { ...written, tasks: [...written.tasks, added] };
  }

  checkOut() {
    this.sim.random.pick(this.sim.repositories.all).git.isCheckedOut = true;
    this.sim.note('branch checked out');
  }
}
