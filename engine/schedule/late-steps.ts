import { keyOf, lateStepsName, ownerOf } from '../../machines/keys.js';
import { landingFollowedBy, landingOf, lateStepsOf, workLandedBy } from '../../machines/steps/standing.js';
import { is } from '../../machines/tags.js';
import { plannedStepsOf } from '../runtime/policy.js';
import type { Uses } from '../runtime/runtime.js';
import type { Scheduler } from './scheduler.js';

/** The steps that follow a landing go on if their task is renamed. */
export function presentIdOf({ config, machines }: Uses<'config' | 'machines'>, owner: string): string {
  if (config.task(owner)) return owner;
  return (
    [...machines.task.states.values()].find(({ context }) => context.formerly?.includes(owner))?.context.name ?? owner
  );
}

/**
 * Starts the steps that follow each landing, and gives them their turns. One step runs for one task at a time, in the
 * order of the landings, as a deployment needs. All that it knows follows from snapshots.
 */
export class LateSteps {
  /** Only an engine that runs the plan, or that has just delivered work, runs these steps. */
  #isOpen = false;
  /** The machine of each landing, and the unfinished one of each task. */
  readonly #ofLanding = new Map<string, string>();
  readonly #ofTask = new Map<string, Set<string>>();
  /** Tasks that have changed since they were last attended to. */
  readonly #due = new Set<string>();
  readonly #inLine = new Set<string>();
  readonly #busy = new Set<string>();

  constructor(
    private readonly uses: Uses<'config' | 'machines' | 'records' | 'idle' | 'lifecycle'>,
    private readonly scheduler: Scheduler,
  ) {
    const { task, steps } = uses.machines;
    task.subscribe((name, state) => (state?.context.policy?.steps || this.#ofTask.has(name)) && this.#due.add(name));
    steps.subscribe((name, state) => {
      this.#inLine[is(state, 'inLine') ? 'add' : 'delete'](name);
      this.#busy[state?.context.landing && is(state, 'busy') ? 'add' : 'delete'](name);
      if (!state?.context.landing) return;
      const first = state.context.landing.task;
      for (const landing of landingFollowedBy({ ...state.context, halt: null }))
        if (this.#ofLanding.get(landing) === name) this.#ofLanding.delete(landing);
      for (const landing of landingFollowedBy(state.context)) this.#ofLanding.set(landing, name);
      const own = this.#ofTask.get(first) ?? new Set();
      own[state.isDone ? 'delete' : 'add'](name);
      if (own.size > 0) this.#ofTask.set(first, own);
      else this.#ofTask.delete(first);
    });
    scheduler.rules.push(() => this.#attendNext() || this.#giveTurn());
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  /** Called each time that the run begins to admit tasks. */
  begin(): void {
    this.#isOpen ||= this.scheduler.isAdmitting;
  }

  /** The name of the machine for the task's present landing, if it has one. */
  of(task: string): string | undefined {
    const context = this.uses.machines.task.contextOf(task);
    return (context ? landingOf(context) : []).map((landing) => this.#ofLanding.get(landing)).find(Boolean);
  }

  /** The steps that follow the task's landing, or else those that the task is waiting for. */
  ofTask(task: string) {
    const { machines } = this.uses;
    const context = machines.task.contextOf(task);
    return context && machines.steps.states.get(this.of(task) ?? keyOf(context));
  }

  #attendNext(): boolean {
    const [task] = this.#due;
    if (task === undefined) return false;
    this.#due.delete(task);
    const { machines, records } = this.uses;
    const state = machines.task.states.get(task);
    if (!state) return true;
    const { commit, delivered, reverted, formerly, step, attempts, notes, steps = [], policy } = state.context;
    const halt = { kind: 'outdated', by: 'the engine', why: 'its work has left the branch' } as const;
    // A task with no policy has been renamed, or given new work since its delivery.
    for (const name of (policy && this.#ofTask.get(formerly?.[0] ?? task)) || []) {
      const landing = machines.steps.contextOf(name)?.landing;
      const hasLeft = name !== this.of(task) && (!landing?.deliveredAs || landing.commit === reverted?.landed);
      if (hasLeft) machines.steps.send(name, { type: 'halt', halt });
    }

    const due = lateStepsOf(state.context);
    if (!commit || !policy || !is(state, 'landed') || due.length === 0) return true;
    const name = this.of(task) ?? lateStepsName(task, step);
    if (!machines.steps.states.has(name)) {
      const landing = {
        task: formerly?.[0] ?? task,
        work: workLandedBy(state.context),
        commit,
        ticket: records.nextTicket(),
        deliveredAs: null,
      };
      const told = { attempt: attempts, notes, earlier: steps, infraRetries: policy.infraRetries };
      machines.steps.wake(name, { name, due, work: null, landing, ...told });
    }
    if (delivered) machines.steps.send(name, { type: 'delivered', commit: delivered.commit });
    return true;
  }

  #giveTurn(): boolean {
    if (!this.#isOpen || this.#inLine.size === 0) return false;
    const { steps } = this.uses.machines;
    const stepOf = (name: string) => steps.contextOf(name)?.due[0]?.id;
    const ticketOf = (name: string) => steps.contextOf(name)?.landing?.ticket ?? 0;
    const taken = new Set([...this.#busy].map(stepOf));
    let next: string | undefined;
    for (const name of this.#inLine)
      if (!taken.has(stepOf(name)) && (next === undefined || ticketOf(name) < ticketOf(next))) next = name;
    return next !== undefined && this.#start(next, stepOf(next));
  }

  /** The step runs as the plan has it now. */
  #start(name: string, step: string | undefined): boolean {
    const { config, machines, records } = this.uses;
    const id = presentIdOf(this.uses, ownerOf(name));
    const task = config.task(id);
    // Only the plan says in which repository a job runs.
    if (!config.task(ownerOf(name)) && machines.task.contextOf(id)?.policy?.repo !== undefined) {
      const why = `the plan no longer has ${ownerOf(name)}, which landed in another repository`;
      records.warn(`steps ${name}`, `The step "${step}" and those after it are not run, because ${why}.`);
      return machines.steps.send(name, { type: 'halt', halt: { kind: 'outdated', by: 'the plan', why } });
    }
    if (!task) return machines.steps.send(name, { type: 'turn' });
    const { runs = true, waits = false, agent = null } = plannedStepsOf(task).find((each) => each.id === step) ?? {};
    return machines.steps.send(name, { type: 'turn', now: { runs, waits, agent } });
  }

  #unfinished(): string[] {
    return [...this.#ofTask.values()].flatMap((own) => [...own]);
  }

  /** Whether any step has further to go, apart from those that await a delivery. */
  get hasWork(): boolean {
    return this.#unfinished().some((name) => !is(this.uses.machines.steps.states.get(name), 'atRest'));
  }

  #settled(): Promise<unknown> {
    this.scheduler.dispatchSoon();
    return this.uses.lifecycle.unlessEnded(this.uses.idle.untilQuiet());
  }

  /** Tells the steps of every landing and delivery. With `isAllDelivered`, the base has all work, even where git cannot show it. */
  async catchUp(isAllDelivered: boolean): Promise<void> {
    const { steps } = this.uses.machines;
    if (this.#due.size > 0) await this.#settled();
    for (const name of isAllDelivered ? this.#unfinished() : [])
      steps.send(name, { type: 'delivered', commit: steps.contextOf(name)?.landing?.commit ?? '' });
  }

  /** For an engine that only delivers: runs the steps that are due, and returns once none can go further. */
  async runDue(): Promise<void> {
    this.#isOpen = true;
    for (const name of this.#unfinished()) this.uses.machines.steps.wake(name);
    await this.#settled();
  }
}
