import { once } from 'node:events';
import type { CheckRequest } from '../../machines/check/context.js';
import type { DeliveryContext } from '../../machines/delivery/context.js';
import { publicationOf } from '../../machines/delivery/setup.js';
import { type InputOf, type OutputOf, present } from '../../machines/effects.js';
import { arrivalOf, isFailure } from '../../machines/finish/arrival.js';
import type { FinishOptions, FinishPart } from '../../machines/finish/context.js';
import { finishName } from '../../machines/keys.js';
import { is } from '../../machines/tags.js';
import type { Verdict } from '../../machines/verdict.js';
import type { Refusal } from '../../plan/refusal.js';
import { reposOf } from '../../plan/repositories.js';
import type { Report } from '../read/report-schema.js';
import type { State } from '../runtime/machine-set.js';
import type { Uses } from '../runtime/runtime.js';
import type { CheckPlanner } from '../schedule/check-planner.js';
import { pausesBetweenLooks, type TaskDeliveries } from './task-deliveries.js';

/** What only the process that runs `finish` knows. */
interface FinishTerms {
  report(): Report;
  /** Whether the plan file and the integration branches are as they were when this try began. */
  isCurrent(): Promise<boolean>;
  /** Thrown if a check must run, when the plan has functions of another program. */
  cannotCheck?: Refusal;
}

/** The final checks have no parent machine, so that the next `finish` can reattach to one that still runs. */
const checkPrefix = `${finishName}-`;

/** Serves the effects of the finish machine. */
export class Finisher {
  terms: FinishTerms | undefined;

  constructor(
    private readonly uses: Uses<
      'config' | 'machines' | 'records' | 'world' | 'clock' | 'effects' | 'idle' | 'lifecycle'
    >,
    private readonly checkPlanner: CheckPlanner,
    private readonly deliveries: TaskDeliveries,
  ) {}

  /** Makes one try. `made` is what earlier tries have delivered. Returns the finish machine's last state. */
  async run(options: FinishOptions, made: FinishPart[], terms: FinishTerms) {
    const { machines, records, lifecycle } = this.uses;
    this.terms = terms;
    const name = `${finishName}/${records.nextTicket()}`;
    lifecycle.send({ type: 'serve' });
    await lifecycle.unlessEnded(machines.finish.complete(name, { name, options, parts: made }));
    return present(machines.finish.states.get(name));
  }

  async route({ key, options, parts }: InputOf<'route'>): Promise<OutputOf<'route'>> {
    const routed: Array<FinishPart | undefined> = [];
    for (const repo of reposOf(this.uses.config.plan)) {
      const made = parts.find(({ arrival }) => arrival.repo === repo);
      routed.push(await this.uses.world.route({ key, repo, options, made, notes: this.deliveries.notesIn(repo) }));
    }
    return { parts: routed.flatMap((part) => part ?? []) };
  }

  /** The delivery of each part that has further to go. */
  *#pending({ key, parts }: InputOf<'confirm'>) {
    for (const [index, part] of parts.entries())
      if (part.arrival.outcome === 'ready') yield { index, part, name: key.replace(/\d+$/, `0-${index + 1}`) };
  }

  async deliver(input: InputOf<'deliver'>): Promise<OutputOf<'deliver'>> {
    const parts = [...input.parts];
    for (const { index, part, name } of this.#pending(input)) {
      const state = await this.#takeTurn(name, part);
      if (is(state, 'overtaken')) return { parts, isOvertaken: true };
      const { published } = state.context;
      const checked = published
        ? { commit: published.commit, tree: published.tree, commands: this.deliveries.commandsOf(published.by) }
        : undefined;
      const arrival = { repo: part.arrival.repo, ...arrivalOf(part.arrival.base, state), checked };
      parts[index] = { ...part, arrival };
      if (isFailure(arrival) && !input.isThorough) break;
    }
    return { parts, isOvertaken: false };
  }

  /** While the forge's own checks are all that is waited for, the delivery gets more turns, up to the plan's `timeout`. */
  async #takeTurn(name: string, { tip, delivery }: FinishPart): Promise<State<DeliveryContext>> {
    const { machines, config, clock, effects, lifecycle } = this.uses;
    const [landed, { infraRetries, timeout }] = [{ commit: tip, step: 0, list: null }, config.plan];
    const pauses = pausesBetweenLooks();
    for (let deadline: number | undefined; ; ) {
      machines.delivery.send(name, { type: 'turn' }, { name, ticket: 0, landed, infraRetries, ...delivery });
      const state = await machines.delivery.until(name, (each) => !is(each, 'busy'));
      deadline ??= clock.now() + timeout * 1000;
      if (!state.context.obstacle?.isBrief || lifecycle.is('stopping') || clock.now() >= deadline) return state;
      await effects.pause(Math.min(clock.now() + pauses.next().value, deadline));
    }
  }

  async confirm(input: InputOf<'confirm'>): Promise<boolean> {
    if (!(await present(this.terms).isCurrent())) return false;
    for (const { name } of this.#pending(input)) {
      const publication = publicationOf(present(this.uses.machines.delivery.contextOf(name)));
      if (!(await this.uses.world.isCurrent({ ...publication, key: input.key }))) return false;
    }
    return true;
  }

  /** Runs the final checks on a commit, unless its tree has passed them. */
  async check(key: string, request: Extract<CheckRequest, { of: 'merge' }>, signal: AbortSignal): Promise<Verdict> {
    const { machines, config, records, effects, idle, lifecycle } = this.uses;
    const refusal = this.terms?.cannotCheck;
    if (refusal)
      await effects.run({ key }, signal, async () => {
        const { size, passedBy } = await this.checkPlanner.choose(key, request);
        if (size > 0 && !passedBy) throw refusal;
      });

    const left = machines.check.unfinished().filter((name) => name.startsWith(checkPrefix));
    const here = left.flatMap((name) => {
      const { request: other, halt } = present(machines.check.contextOf(name));
      return other.of === 'merge' && other.repo === request.repo
        ? { name, isSame: !halt && other.work.tree === request.work.tree }
        : [];
    });
    const name = here.find(({ isSame }) => isSame)?.name ?? checkPrefix + records.nextTicket();
    const halt = { kind: 'outdated', by: 'ashore finish', why: 'the base has moved' } as const;
    await Promise.all(
      here.map((other) => other.name !== name && machines.check.insist(other.name, { type: 'halt', halt })),
    );
    if (lifecycle.halt) return { kind: 'stopped' };

    // Wake the checks of other repositories too, since they may hold the only workspace.
    for (const other of left) machines.check.wake(other);
    const checking = machines.check.complete(name, { name, request, infraRetries: config.plan.infraRetries });
    await Promise.race([checking, once(lifecycle.stopping, 'abort').then(() => idle.untilQuiet())]);
    const verdict = machines.check.contextOf(name)?.verdict ?? { kind: 'stopped' };
    return verdict.kind === 'passed' ? { ...verdict, by: name } : verdict;
  }
}
