import type { Failure } from '../../actors/forge/outage.js';
import { digest } from '../../actors/names.js';
import { deliversEachTask } from '../../machines/delivery/standing.js';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import type { IssueContext, News } from '../../machines/issue/context.js';
import { issueName, ownerOf } from '../../machines/keys.js';
import { present } from '../../machines/present.js';
import { is } from '../../machines/tags.js';
import { allDependentsOf, dependentsOf } from '../../plan/graph.js';
import { Refusal } from '../../plan/refusal.js';
import { isStopping } from '../commands/cancel.js';
import { revert } from '../commands/revert.js';
import type { Outages } from '../delivery/outages.js';
import type { TaskDeliveries } from '../delivery/task-deliveries.js';
import { sendToTask } from '../runtime/machine-registry.js';
import { jobDigest } from '../runtime/policy.js';
import type { Runtime } from '../runtime/runtime.js';
import type { LateSteps } from '../schedule/late-steps.js';
import type { Scheduler } from '../schedule/scheduler.js';
import type { Listing } from './listings.js';
import { newsOf, theSource, wasWithdrawn } from './news.js';
import type { SourceReader } from './source-reader.js';

type Used = Runtime & {
  scheduler: Scheduler;
  outages: Outages;
  deliveries: TaskDeliveries;
  lateSteps: LateSteps;
  source: SourceReader;
};

/** What `source.report` hears of. */
const reported: Array<News['event']> = ['started', 'waiting', 'blocked', 'landed', 'delivered'];

const [obeyed, later] = [{ kind: 'obeyed' }, { kind: 'later' }] as const;

/** Keeps an issue machine for each entry of the source in step with the entry and its task, and serves its effects. */
export class Issues {
  readonly #due: Set<string>;
  /** The entries whose delivery is told by an engine that only delivers. */
  readonly #delivered = new Set<string>();

  constructor(private readonly uses: Used) {
    const { machines, scheduler, source } = uses;
    this.#due = new Set(source.entries.keys());
    const note = (name: string) => source.entries.has(ownerOf(name)) && this.#due.add(ownerOf(name));
    for (const set of [machines.task, machines.steps, machines.delivery, machines.issue]) set.subscribe(note);
    // A forge may refuse to close an issue while another, which blocks it, is open.
    machines.issue.subscribe((_, state) => is(state, 'done') && this.isOpen && queueMicrotask(() => this.#tryAgain()));
    // It comes first, so that a task which has been withdrawn is not admitted.
    scheduler.rules.unshift(() => this.#due.size > 0 && this.isOpen && this.#attendNext());
    source.listeners.push(async (changed) => {
      for (const id of changed) this.#due.add(id);
      this.#tryAgain();
      scheduler.dispatchSoon();
      await this.#hearReplies();
    });
  }

  get isOpen(): boolean {
    return this.uses.source.isOpen;
  }

  mayServe(key: string): boolean {
    return this.isOpen || this.#delivered.has(ownerOf(key));
  }

  /** For an engine that only delivers: tells the source what the base now has. A call that fails is left to the next run. */
  async tellOfDeliveries(): Promise<void> {
    const { machines, source, scheduler, lifecycle, idle } = this.uses;
    for (const [id, entry] of source.entries) {
      const [name, news] = [issueName(id), this.#newsOf(entry)];
      const state = machines.issue.states.get(name);
      if (news?.event !== 'delivered' || !state || state.isDone || state.context.wanted !== state.context.obeyed)
        continue;
      this.#delivered.add(id);
      machines.issue.wake(name);
      this.#pass(news, name, state.context);
      machines.issue.send(name, { type: 'poll' });
    }
    if (this.#delivered.size === 0) return;
    scheduler.dispatchSoon();
    await lifecycle.unlessEnded(idle.untilQuiet());
  }

  #tryAgain(): void {
    const { issue } = this.uses.machines;
    for (const name of this.isOpen ? issue.unfinished() : []) issue.send(name, { type: 'poll' });
  }

  #attendNext(): boolean {
    const { machines, records, source } = this.uses;
    const [id = ''] = this.#due;
    this.#due.delete(id);
    const [name, entry] = [issueName(id), present(source.entries.get(id))];
    const wanted = entry.withdrawn ? null : digest([entry.words?.prompt, entry.issue?.labelling]).slice(0, 16);
    const state = machines.issue.states.get(name);
    const task = machines.task.states.get(id);
    // An issue that has been reopened with other words is new work, once its task has been started over.
    if (!state || (state.isDone && wanted !== null && wanted !== state.context.wanted && !is(task, 'landed')))
      return machines.issue.send(
        name,
        { type: 'listed', wanted },
        { name, wanted: wanted ?? '', step: Math.max(state?.context.step ?? 0, records.nextTicket()) },
      );
    if (state.isDone) return true;
    if (state.context.wanted !== wanted) return machines.issue.send(name, { type: 'listed', wanted });

    const news = this.#newsOf(entry);
    if (news) this.#pass(news, name, state.context);
    return true;
  }

  #newsOf(entry: Listing): News | undefined {
    const { config, machines, deliveries, lateSteps } = this.uses;
    const [task, steps] = [machines.task.states.get(entry.id), lateSteps.ofTask(entry.id)];
    return newsOf({ entry, task, steps, delivery: deliveries.of(entry.id), hasPulls: deliversEachTask(config.plan) });
  }

  /** Gives the machine news that it does not have yet. */
  #pass(news: News, name: string, { due, told }: IssueContext): void {
    const last = due.at(-1) ?? told;
    if (news.key !== last?.key || news.url !== last.url || (news.event === 'landed' && news.message !== last.message))
      this.uses.machines.issue.send(name, { type: 'news', news });
  }

  async #hearReplies(): Promise<void> {
    const { machines, world, source, lifecycle } = this.uses;
    for (const name of machines.issue.unfinished()) {
      const [id, { told, heardUpTo } = {}] = [ownerOf(name), machines.issue.contextOf(name)];
      const number = source.entries.get(id)?.issue?.number;
      const stillAsks = () =>
        is(machines.task.states.get(id), 'awaitsAnswer') && machines.task.contextOf(id)?.step === told?.askedAt;
      if (number === undefined || heardUpTo === undefined || !stillAsks()) continue;
      const replies = await world.masked((await world.repliesTo({ number, heardUpTo })).value ?? []);
      if (replies.length === 0 || !stillAsks() || lifecycle.is('stopping')) continue;
      const by = [...new Set(replies.map(({ author }) => author))].join(', ');
      machines.task.send(id, { type: 'answer', by, text: replies.map(({ body }) => body).join('\n\n') });
    }
  }

  /** Returns whether the call went well. */
  #note(id: string, failure: Failure | undefined): boolean {
    const { outages, records, lifecycle } = this.uses;
    if (failure?.outage) outages.note('source', failure);
    else if (!lifecycle.is('ended'))
      records.warn(`issue ${id}`, failure ? `The source was not told of ${id}. ${failure.message}` : null);
    return !failure;
  }

  async tell({ key, news: given, isLatest, isFresh }: InputOf<'tell'>): Promise<OutputOf<'tell'>> {
    const { config, world, source } = this.uses;
    const id = ownerOf(key);
    const [issue, news] = [source.entries.get(id)?.issue, await world.masked(given)];
    let heardUpTo: number | undefined;
    if (issue && isLatest) {
      const body = (await import('../report/comments.js')).statusText(id, news);
      const { value, failure } = await world.keepComment({ number: issue.number, key: news.key, body });
      if (!this.#note(id, failure)) return { kind: 'failed' };
      heardUpTo = value;
    }
    if (config.plan.source?.report !== undefined && isFresh && reported.includes(news.event)) {
      const { event, askedAt: _, ...more } = news;
      if (!this.#note(id, await world.report({ event, run: config.plan.name, task: id, ...more })))
        return { kind: 'failed' };
    }
    return { kind: 'told', heardUpTo };
  }

  async close({ key }: InputOf<'closeIssue'>): Promise<OutputOf<'closeIssue'>> {
    const id = ownerOf(key);
    const issue = this.uses.source.entries.get(id)?.issue;
    const failure = issue && (await this.uses.world.closeIssue({ number: issue.number })).failure;
    return { kind: this.#note(id, failure) ? 'closed' : 'failed' };
  }

  async obey({ key, isWanted }: InputOf<'obey'>): Promise<OutputOf<'obey'>> {
    const { config, machines, source } = this.uses;
    const id = ownerOf(key);
    const stateOf = () => machines.task.states.get(id);
    const isMoving = () => isStopping(machines, id) || is(stateOf(), 'reverting');
    if (!config.task(id)) return obeyed;
    if (isMoving()) return later;
    if (isWanted) return this.#resume(id);
    const why = source.entries.get(id)?.withdrawn?.why ?? '';
    if (is(stateOf(), 'landed')) return this.#takeBack(id, why);
    sendToTask(machines, id, { type: 'halt', halt: { kind: 'cancel', by: theSource, why } });
    // It may yet land before it has stopped.
    return isMoving() ? later : obeyed;
  }

  /** Lets the task go on, and the dependents that were taken back with it. */
  #resume(id: string): OutputOf<'obey'> {
    const { config, machines, source, deliveries } = this.uses;
    deliveries.watch.nudge(id);
    for (const each of [id, ...allDependentsOf(dependentsOf(config.plan.tasks), id)]) {
      const [state, task] = [machines.task.states.get(each), config.task(each)];
      if (!state || !task || source.entries.get(each)?.withdrawn) continue;
      const { reason, policy } = state.context;
      // Work that was whole when it was taken back is not paid for again.
      const recheck = wasWithdrawn(state) && reason?.kind === 'reverted' && policy?.job === jobDigest(task);
      if (wasWithdrawn(state) || (each === id && reason && reason.kind !== 'damaged'))
        machines.task.send(each, { type: 'retry', by: theSource, recheck });
    }
    return obeyed;
  }

  /** Closes a landed task's pull request, and takes its commit off the branch. Work that is merged, or has no pull request, stays. */
  async #takeBack(id: string, why: string): Promise<OutputOf<'obey'>> {
    const { config, machines, world, deliveries } = this.uses;
    const delivery = deliveries.of(id)?.context;
    if (!deliversEachTask(config.plan) || delivery?.arrival || machines.task.contextOf(id)?.delivered) return obeyed;
    const pull = delivery && { key: `${delivery.name}.0`, branch: delivery.branch, number: delivery.number };
    // A merge closes its issue, and the source may be the first to show that.
    const seen = pull && (await world.survey(pull));
    if (seen?.kind === 'obstructed') return later;
    if (seen?.survey.pull?.state === 'merged') return obeyed;
    try {
      await revert(this.uses, { type: 'revert', task: id, by: theSource, why, cascade: true });
    } catch (error) {
      if (!(error instanceof Refusal) || error.kind === 'busy') return later;
      // Later work builds on it. With its pull request closed, the delivery calls a person.
      if (pull) await world.withdraw(pull);
    }
    return obeyed;
  }
}
