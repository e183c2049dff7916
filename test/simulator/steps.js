import { ownerOf } from '../../dist/machines/keys.js';
import { failureOf, faultAt } from './fakes/programs.js';

/** The jobs of a run's steps, the commands that a person gives them, and what must hold of both. */
export class Steps {
  /** `<task> <step> <commit>`, for each job that passed and each signal that did. */
  #ran = new Set();
  #signalled = new Set();

  constructor(sim) {
    this.sim = sim;
  }

  /** `view` is the simulation as the step's repository sees it. */
  async run(view, jobs, { key, workspace, work, step, task }) {
    const { sim } = this;
    const mark = `${task} ${step.id} ${work.commit}`;
    const isLate = step.at === 'landed' || step.at === 'delivered';
    const begin = () => {
      const rival = sim.jobs.running().find((job) => job.kind === `step ${step.id}` && job.key !== key);
      sim.require(!isLate || !rival || sim.wasDamaged, `${key} and ${rival?.key} ran one late step at once`);
      if (step.at === 'landed') sim.require(view.git.history().includes(work.commit), `${key} ran before the landing`);
      // A result that an effect lost by throwing, or that a signal then failed, is rightly asked for again.
      const isRepeat = this.#ran.has(mark) && !step.wait && !sim.wasDamaged && sim.threw.size === 0;
      sim.require(
        !isRepeat || (!isLate && (sim.hasMeddled || sim.odds.editing > 0 || task.includes('@'))),
        `${mark} ran twice`,
      );
    };
    const conclude = () => {
      if (sim.goesWrong(0.5)) return faultAt(sim);
      if (sim.goesWrong(0.3)) return { kind: 'silent', message: 'it gave no verdict' };
      if (sim.goesWrong(1.5)) return { kind: 'failed', summary: '', failure: failureOf(`${step.id} failed`) };
      this.#ran.add(mark).add(`${task} ${step.id} ${work.tree}`);
      return { kind: 'finished', summary: 'Done.' };
    };
    const outcome = await jobs.run({ key, kind: `step ${step.id}`, workspace, tree: work.tree, begin, conclude });
    const spend = step.prompt && sim.jobs.all.has(key) ? { model: 'any', usd: 1, tokens: 1, isEstimate: false } : null;
    return { outcome, spend };
  }

  #machines(task) {
    return this.sim.audit
      .machines(`steps/${task === undefined ? '' : `${task}/`}`)
      .filter(({ status }) => status !== 'done');
  }

  static #signalFor({ context: { name, due, work, landing } }, verdict) {
    const commit = landing ? (due[0].at === 'landed' ? landing.commit : landing.deliveredAs) : work?.commit;
    return { type: 'signal', task: ownerOf(name), step: due[0].id, verdict, commit: commit ?? undefined };
  }

  /** A signal for this task's present step, which may be early, stale or not asked for. */
  anySignal(task) {
    const { random } = this.sim;
    const [machine] = this.#machines(task);
    const signal = machine && Steps.#signalFor(machine, random.pick(['pass', 'pass', 'fail']));
    return signal && { ...signal, ...random.pick([{}, {}, { commit: undefined }, { commit: 'stale' }]) };
  }

  remedies() {
    const waiting = this.#machines().filter(({ path }) => path === 'awaitingSignal');
    return waiting.map((machine) => Steps.#signalFor(machine, 'pass'));
  }

  /** Called before the command is given, since a crash may come between its record and its receipt. */
  isCommanded({ type, task, step, verdict, commit }) {
    if (type === 'signal' && verdict === 'pass' && commit !== 'stale') this.#signalled.add(`${task} ${step}`);
  }

  waitsForPerson(task) {
    return this.#machines(task).some(({ path }) => /awaitingSignal|heldUp/.test(path));
  }

  /** The task's work goes on the branch. */
  lands({ name, policy, work, waived, sync, execution }) {
    if ((sync && !execution) || waived.some((id) => id.startsWith('step-'))) return;
    for (const { id, runs, waits } of policy.steps?.filter(({ at }) => at === 'accept') ?? []) {
      this.sim.require(
        !runs || this.#ran.has(`${name} ${id} ${work.tree}`),
        `${name} landed, and ${id} never passed it`,
      );
      this.sim.require(!waits || this.#signalled.has(`${name} ${id}`), `${name} landed with no signal for ${id}`);
    }
  }

  /** The steps that are owed to a landing or a delivery, and have not ended. */
  outstanding() {
    const { audit, plan } = this.sim;
    return plan.tasks.flatMap(({ id }) => {
      const { path, context } = audit.machine(`task/${id}`) ?? {};
      const owed = context?.policy?.steps?.filter(
        ({ at }) => at === 'landed' || (at === 'delivered' && context.delivered),
      );
      if (path !== 'landed' || !context.work || !owed?.length || this.sim.wasDamaged) return [];
      const own = audit.machines(`steps/${id}/`).find((each) => each.context.landing?.commit === context.commit);
      const ended = own?.context.results.filter(({ outcome }) => /passed|waived/.test(outcome)) ?? [];
      return ended.length < owed.length ? `the step ${owed[ended.length].id} of ${id} does not end` : [];
    });
  }
}
