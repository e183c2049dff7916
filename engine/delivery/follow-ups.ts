import { digest } from '../../actors/names.js';
import type { Survey } from '../../machines/delivery/context.js';
import { describeFinding } from '../../machines/describe-finding.js';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { present } from '../../machines/present.js';
import type { Call, Progress, Round } from '../../machines/round.js';
import { is } from '../../machines/tags.js';
import type { TaskContext } from '../../machines/task/context.js';
import { followedBy, followUpName, isFollowUpName, withFollowUps } from '../../machines/task/follow-up.js';
import { needOf } from '../read/needs.js';
import { reopenTask } from '../runtime/machine-registry.js';
import type { State } from '../runtime/machine-set.js';
import { policyOf } from '../runtime/policy.js';
import type { Runtime } from '../runtime/runtime.js';
import type { Scheduler } from '../schedule/scheduler.js';
import { requireTask } from '../unknown-task.js';
import type { TaskDeliveries } from './task-deliveries.js';

function callOf(state: State<TaskContext>, round: Round): Call | undefined {
  const need = needOf(state);
  if (!need) return undefined;
  const { kind, message, remedy } = need;
  const { step, attempts } = state.context;
  const isQuestion = kind === 'question';
  const isInherited = is(state, 'blocked') && state.context.execution === null;
  const key = (isInherited && round.held?.key) || digest([round.key, kind, attempts, isQuestion && step]).slice(0, 12);
  return { key, message, remedy, isQuestion };
}

function isOutdated({ head, covers, merges }: Round, on: Survey): boolean {
  if (on.head !== head) return true;
  if (!on.feedback) return false;
  const { open } = on.feedback;
  const isOnlyFeedback = !covers.some((id) => /^(conflict|checks)-/.test(id));
  if (isOnlyFeedback) return on.isBehind === true || !covers.some((id) => open.includes(id));
  // Its conflict with the base has gone.
  return merges?.name === on.baseName && merges.commit !== on.base.commit && !on.isBehind;
}

const [itsPull, wasClosed, hasChanged] = ['the pull request', 'it was closed', 'it has changed'];

/** A crash may have come between giving a round up and noting that. What it was to answer is then still open. */
function droppedRound({ name, halt }: TaskContext, round: Round): Progress {
  if (halt?.by !== itsPull) return { kind: 'dropped', covers: round.covers };
  const message = 'its last round was blocked, and the pull request has changed since';
  const call = { key: digest(round.key).slice(0, 12), message, remedy: `ashore retry ${name}`, isQuestion: false };
  return { kind: 'dropped', covers: [], held: halt.why === hasChanged ? (round.held ?? call) : undefined };
}

function progressOf(state: State<TaskContext>): Progress {
  const { work, checkedBy, account } = state.context;
  const round = present(state.context.round);
  if (is(state, 'skipped')) return droppedRound(state.context, round);
  if (!is(state, 'answered')) {
    const call = callOf(state, round);
    return call ? { kind: 'stuck', call } : { kind: 'working' };
  }
  const isChanged = work && (round.change || work.tree !== round.on.tree || round.on.commit !== round.head);
  const answer = {
    key: digest([round.key, round.covers]).slice(0, 12),
    covers: round.covers,
    words: account?.summary ? [account.summary] : [],
    work: isChanged ? { ...work, by: checkedBy, over: round.head } : null,
  };
  return { kind: 'answered', answer, wasGranted: round.earlier !== undefined };
}

/** Starts the follow-up of each round, tells its delivery how it goes, and gives it up when nobody waits for it any more. */
export class FollowUps {
  readonly #due = new Set<string>();
  /** Where each follow-up stood when its delivery was last told. */
  readonly #told = new Map<string, string>();

  constructor(
    private readonly uses: Runtime,
    scheduler: Scheduler,
    private readonly deliveries: TaskDeliveries,
  ) {
    const { machines } = uses;
    machines.task.subscribe((name, state) => {
      if (!isFollowUpName(name) || !state?.context.round) return;
      const progress = progressOf(state);
      const standing = progress.kind === 'stuck' ? progress.call.key : progress.kind;
      if (standing !== 'working' && standing !== this.#told.get(name)) deliveries.watch.nudge(followedBy(name));
      this.#told.set(name, standing);
      this.#due.add(name);
    });
    machines.delivery.subscribe((name) => this.#due.add(followUpName(ownerOf(name))));
    scheduler.rules.push(() => this.#giveUpNext());
  }

  #giveUpNext(): boolean {
    const [name] = this.#due;
    if (name === undefined) return false;
    this.#due.delete(name);
    const { machines } = this.uses;
    const [state, delivery] = [machines.task.states.get(name), this.deliveries.latestOf(followedBy(name))];
    const { round, url, arrival } = delivery?.context ?? {};
    if (!state || state.isDone || state.context.halt?.kind === 'skip') return true;
    if (round === state.context.round?.key && !arrival && !is(delivery, 'pastMerging')) return true;
    const why = arrival ? `${url ?? 'its task'} was merged without it` : 'its pull request no longer waits for it';
    machines.task.send(name, { type: 'halt', halt: { kind: 'skip', by: itsPull, why } });
    return true;
  }

  async #giveUp(name: string, why: string): Promise<void> {
    const halt = { kind: 'skip', by: itsPull, why } as const;
    const { machines, lifecycle } = this.uses;
    // An engine that has ended waits for this effect, and no longer moves the task.
    await lifecycle.unlessEnded(machines.task.insist(name, { type: 'halt', halt }));
  }

  async attend(input: InputOf<'attend'>): Promise<OutputOf<'attend'>> {
    const { machines, world, lifecycle } = this.uses;
    const { key, round, on, replies } = input;
    const name = followUpName(ownerOf(key));
    const stateOf = () => present(machines.task.states.get(name));
    const known = machines.task.contextOf(name)?.round;
    if (known?.key !== round) return this.#begin(name, input);
    if (stateOf().isDone) return progressOf(stateOf());

    const isClosed = on.pull?.state === 'closed';
    // A blocked round gives way when it is no longer about the pull request as that is. What is left waits again.
    const held = is(stateOf(), 'blocked') && isOutdated(known, on) ? callOf(stateOf(), known) : undefined;
    if (isClosed || held) {
      await this.#giveUp(name, isClosed ? wasClosed : hasChanged);
      // Whatever it was to answer is still open.
      return is(stateOf(), 'skipped') ? { kind: 'dropped', covers: [], held } : progressOf(stateOf());
    }
    const ids = replies.filter((id) => !known.covers.includes(id));
    if (ids.length > 0 && is(stateOf(), 'awaitsAnswer', 'blocked')) {
      const heard = await world.gatherFeedback({ ...input, ids });
      if (heard.kind === 'obstructed') return heard;
      const type = is(stateOf(), 'awaitsAnswer') ? 'answer' : 'steer';
      const text = heard.findings
        .map((each) => (type === 'answer' ? each.evidence : describeFinding(each.title, each)))
        .join('\n\n');
      if (text && is(stateOf(), 'awaitsAnswer', 'blocked') && !lifecycle.is('stopping'))
        machines.task.send(name, { type, by: itsPull, text, covers: ids });
    }
    return progressOf(stateOf());
  }

  async #begin(name: string, input: InputOf<'attend'>): Promise<OutputOf<'attend'>> {
    const { config, machines, records, world, lifecycle } = this.uses;
    const { on, trouble, earlier, held } = input;
    const ids = on.feedback?.open ?? [];
    const heard = ids.length > 0 ? await world.gatherFeedback({ ...input, ids }) : undefined;
    if (heard?.kind === 'obstructed') return heard;
    const findings = [...(trouble?.findings ?? []), ...(heard?.findings ?? [])];
    const start = trouble?.on ?? heard?.head;
    if (!start || findings.length === 0 || !on.answerer) return { kind: 'dropped', covers: [], held };
    if (machines.task.states.has(name)) await this.#giveUp(name, 'another round has begun');
    if (lifecycle.is('stopping')) return { kind: 'postponed' };

    const round: Round = {
      ...{ key: input.round, url: on.pull?.url ?? null, head: on.head, agent: on.answerer.agent, earlier, held },
      ...{ on: start, change: trouble?.change ?? null, merges: trouble?.merges, outdated: trouble?.outdated, findings },
      covers: [trouble?.id ?? [], (heard?.findings ?? []).map(({ id }) => id)].flat(),
      replies: heard?.replies ?? [],
    };
    const others = { ...config.plan, tasks: config.plan.tasks.filter(({ id }) => id !== name) };
    const task = requireTask(withFollowUps(others, [{ name, round }]), name);
    // The follow-up's record may have been lost, and a key is never used twice.
    const step = Math.max(machines.task.contextOf(name)?.step ?? 0, records.nextTicket()) + 100;
    reopenTask(machines, name, {
      type: 'followUp',
      round,
      step,
      policy: policyOf(task, config.plan, records.settings),
    });
    return progressOf(present(machines.task.states.get(name)));
  }
}
