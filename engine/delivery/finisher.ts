import pLimit from 'p-limit';
import { matcher } from '../../actors/globs.js';
import type { CheckRequest } from '../../machines/check/context.js';
import type { DeliveryContext } from '../../machines/delivery/context.js';
import { publicationOf } from '../../machines/delivery/setup.js';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import { arrivalOf, finishingAfter, isFailure } from '../../machines/finish/arrival.js';
import type { Finishing, FinishOptions, FinishPart } from '../../machines/finish/context.js';
import { finishName } from '../../machines/keys.js';
import { present } from '../../machines/present.js';
import { is } from '../../machines/tags.js';
import type { Verdict } from '../../machines/verdict.js';
import { Refusal } from '../../plan/refusal.js';
import { planIn, reposOf } from '../../plan/repositories.js';
import type { Report } from '../read/report-schema.js';
import type { State } from '../runtime/machine-set.js';
import type { Runtime } from '../runtime/runtime.js';
import type { CheckPlanner } from '../schedule/check-planner.js';
import type { Scheduler } from '../schedule/scheduler.js';
import type { BaseFollower } from './base-follower.js';
import { pausesBetweenLooks } from './pull-watch.js';
import { syncIn } from './sync-in.js';
import type { TaskDeliveries } from './task-deliveries.js';

/** What only the process that runs `finish` knows. */
export interface FinishTerms {
  /** Whether the plan file and the integration branches are as they were when this try began. */
  isCurrent(): Promise<boolean>;
  /** Called once the tips of the integration branches have been read. */
  onRouted?(): void;
  /** Thrown if a check must run, when the plan has functions of another program. */
  cannotCheck?: Refusal;
}

/** What the earlier tries of one `finish` have done. */
export interface Tries {
  /** What they delivered, by repository. */
  made: Map<string | undefined, FinishPart>;
  hasSynced: boolean;
}

/** Times that others may change a branch, a pull request or the plan under a `finish` before it gives up. */
const mostRounds = 5;

/** Repeats a try for as long as it returns undefined, which means that something has changed meanwhile. */
export async function inRounds(attempt: (tries: Tries) => Promise<Finishing | undefined>): Promise<Finishing> {
  const tries: Tries = { made: new Map(), hasSynced: false };
  for (let count = 0; count < mostRounds; count++) {
    const finishing = await attempt(tries);
    if (finishing) return finishing;
  }
  const message = `Others changed a branch or the plan ${mostRounds} times while the work was being checked.`;
  throw new Refusal('environment', message, 'Give this command again.');
}

/** The final checks have no parent machine, so that the next `finish` can reattach to one that still runs. */
const checkPrefix = `${finishName}-`;

type Used = Runtime & {
  scheduler: Scheduler;
  checkPlanner: CheckPlanner;
  deliveries: TaskDeliveries;
  follower: BaseFollower;
};

/** Runs the finish machine, and serves its effects. */
export class Finisher {
  terms: FinishTerms | undefined;
  /** A live engine may be asked by two people at once. */
  readonly inTurn = pLimit(1);

  constructor(
    private readonly uses: Used,
    readonly report?: () => Promise<Report>,
  ) {}

  /** Makes one try. Returns undefined if another is needed. */
  async attempt(options: FinishOptions, tries: Tries, terms: FinishTerms): Promise<Finishing | undefined> {
    const { config, machines, records, lifecycle, world, idle, follower } = this.uses;
    this.terms = terms;
    const name = `${finishName}/${records.nextTicket()}`;
    lifecycle.send({ type: 'serve' });
    await lifecycle.unlessEnded(machines.finish.complete(name, { name, options, parts: [...tries.made.values()] }));
    const last = present(machines.finish.states.get(name));
    const finishing = finishingAfter(config.plan.name, last, lifecycle.halt !== undefined, tries.made);
    if (lifecycle.is('ended')) return finishing;

    // The engine may go on for months, and nothing will give these another turn.
    for (const left of options.landed ? machines.delivery.unfinished() : [])
      if (left.startsWith(`${name}.`)) machines.delivery.delete(left, 'finish');

    const { parts } = last.context;
    const merged = parts.filter(({ arrival }) => arrival.outcome === 'merged');
    await idle.busyWith(async () => {
      for (const { tip, arrival } of merged)
        await world.noteArrival({ repo: arrival.repo, tip, base: arrival.base, into: options.into });
      if (merged.length > 0) await follower.settle(options.into);
      // A delivery of reverts alone brings no task, and so is not noted yet.
      for (const { repo, base, checked, url } of merged.map(({ arrival }) => arrival))
        if (checked && !url && !records.get('arrival', checked.commit))
          records.put('arrival', checked.commit, {
            repo,
            line: `refs/heads/${base}`,
            commit: checked.commit,
            tasks: [],
          });
    });
    if (finishing?.state === 'blocked' && !tries.hasSynced && !terms.cannotCheck) {
      tries.hasSynced = true;
      if (await this.#regenerate(parts, options)) return undefined;
    }
    return finishing?.state === 'finished' && options.landed ? { ...finishing, state: 'delivered' } : finishing;
  }

  /** A sync makes `generated` files anew. This one pays no agent. Returns whether it has moved a branch. */
  async #regenerate(parts: FinishPart[], { pr = false, into }: FinishOptions): Promise<boolean> {
    let hasMoved = false;
    for (const { repo, outcome, conflicts = [] } of parts.map(({ arrival }) => arrival).filter(isFailure)) {
      const generated = Object.keys(planIn(this.uses.config.plan, repo).generated);
      if (generated.length === 0 || (outcome === 'conflict' && !conflicts.every(matcher(generated)))) continue;
      const { taken } = await syncIn(this.uses, repo, { isAsked: false, fetches: pr, mayRepair: false, into });
      hasMoved ||= taken.length > 0;
    }
    return hasMoved;
  }

  async route({ key, options, parts }: InputOf<'route'>): Promise<OutputOf<'route'>> {
    const routed: Array<FinishPart | undefined> = [];
    for (const repo of reposOf(this.uses.config.plan)) {
      const made = parts.find(({ arrival }) => arrival.repo === repo);
      routed.push(await this.uses.world.route({ key, repo, options, made, notes: this.uses.deliveries.notesIn(repo) }));
    }
    this.terms?.onRouted?.();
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
        ? { commit: published.commit, tree: published.tree, commands: this.uses.deliveries.commandsOf(published.by) }
        : undefined;
      const arrival = { repo: part.arrival.repo, ...arrivalOf(part.arrival.base, state), checked };
      parts[index] = { ...part, arrival };
      if (isFailure(arrival) && !input.isThorough) break;
    }
    return { parts, isOvertaken: false };
  }

  /** While the forge's own checks are all that is waited for, the delivery gets more turns, up to the plan's `timeout`. */
  async #takeTurn(name: string, { tip, delivery }: FinishPart): Promise<State<DeliveryContext>> {
    const { machines, config, clock, effects, lifecycle, idle } = this.uses;
    const [landed, { infraRetries, timeout }] = [{ commit: tip, step: 0, list: null }, config.plan];
    const pauses = pausesBetweenLooks();
    for (let deadline: number | undefined; ; ) {
      machines.delivery.send(name, { type: 'turn' }, { name, ticket: 0, landed, infraRetries, ...delivery });
      const state = await machines.delivery.until(name, (each) => !is(each, 'busy'));
      deadline ??= clock.now() + timeout * 1000;
      if (!state.context.obstacle?.isBrief || lifecycle.is('stopping') || clock.now() >= deadline) return state;
      const until = Math.min(clock.now() + pauses.next().value, deadline);
      await idle.busyWith(() => effects.pause(until));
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
        const { size, passedBy } = await this.uses.checkPlanner.choose(key, request);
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
    // The engine goes quiet first if it is stopped, or if an interrupted task has a lock that a check needs.
    await Promise.race([checking, idle.untilQuiet()]);
    const verdict = machines.check.contextOf(name)?.verdict ?? { kind: 'stopped' };
    return verdict.kind === 'passed' ? { ...verdict, by: name } : verdict;
  }
}
