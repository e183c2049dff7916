import type { Applicant, Clearance } from '../../machines/clearance.js';
import type { InputOf } from '../../machines/effects.js';
import type { AgentSetback, Spend } from '../../machines/execution.js';
import { type Backoff, backOff } from '../../machines/fault.js';
import { ownerOf } from '../../machines/keys.js';
import { findAgent, withFallbacks } from '../../plan/agents.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { never } from '../runtime/effect-runner.js';
import type { Uses } from '../runtime/runtime.js';
import { pollOf } from '../runtime/settings.js';
import type { SpendTracker } from './spend-tracker.js';

interface Ran {
  outcome: AgentSetback | { kind: 'finished' | 'failed' | 'gaveUp' | 'asked' | 'answered' | 'silent' };
  spend: Spend | null;
}

/** Enforces the budget, usage limits, logins and `--stop-at`: no agent starts, in any role, unless `clear` says so. */
export class AgentLimits {
  /** Never stored. The next engine or the next edit of the plan tries again, since the person may have logged in. */
  readonly #loggedOut = new Map<
    string,
    { heading: string; message: string; remedy: string; renewsAt?: number; count: number }
  >();
  #written: Plan | undefined;

  constructor(
    private readonly uses: Uses<'config' | 'records' | 'world' | 'clock' | 'effects' | 'idle' | 'lifecycle'>,
    private readonly spend: SpendTracker,
  ) {}

  followPlan(): void {
    if (this.#written !== this.uses.config.written) this.#loggedOut.clear();
    this.#written = this.uses.config.written;
  }

  #limitOn(agent: string): Backoff | undefined {
    return this.uses.records.get('limit', agent);
  }

  clear({ task, role, ...choice }: Applicant): Clearance {
    const { config, clock } = this.uses;
    const wait = (
      kind: 'limit' | 'manual',
      words: { message: string; remedy: string; renewsAt?: number },
      until?: number,
    ) => ({ kind: 'wait', holdUp: { kind, ...words, until } }) as const;

    // A step's command is taken to be free until it has reported a cost.
    const overrun = role === undefined || this.spend.hasCharged(role) ? this.spend.overrun(task) : undefined;
    if (overrun) return { kind: 'wait', holdUp: { kind: 'budget', ...overrun } };
    if (role !== undefined) return { kind: 'go', choice };
    const stopAt = config.flags.stopAt ?? Number.POSITIVE_INFINITY;
    if (clock.now() >= stopAt)
      return wait('limit', { message: 'the time given with --stop-at has passed', remedy: 'ashore run' });

    const chain = withFallbacks(config.plan, choice.agent);
    if (chain.length === 0) {
      return wait('manual', {
        message: `the plan no longer has the agent "${choice.agent}"`,
        remedy: 'Put it back under "agents", then: ashore run',
      });
    }
    const limits = chain.map(({ name }) => this.#limitOn(name));
    const free = chain.find((_, index) => (limits[index]?.until ?? 0) <= clock.now());
    if (free) {
      const login = this.#loggedOut.get(free.name);
      if (login && clock.now() < (login.renewsAt ?? Number.POSITIVE_INFINITY))
        return wait('manual', { message: login.message, remedy: login.remedy, renewsAt: login.renewsAt });
      return {
        kind: 'go',
        choice: free.name === choice.agent ? choice : { agent: free.name, by: `the fallback of ${choice.agent}` },
      };
    }
    const until = Math.min(...limits.map((limit) => limit?.until ?? 0));
    const message = `${limits[0]?.message}; it goes again at ${new Date(until).toISOString()}`;
    return wait('limit', { message, remedy: 'ashore run' }, until < stopAt ? until : undefined);
  }

  /** A wait with a deadline keeps the engine busy. A wait for a person lets it go idle. */
  async awaitClearance({ choice, holdUp }: InputOf<'awaitClearance'>, signal: AbortSignal): Promise<undefined> {
    const { effects, idle, config, lifecycle } = this.uses;
    for (let clearance = this.clear(choice); clearance.kind === 'wait'; clearance = this.clear(choice)) {
      const { message, until, renewsAt } = clearance.holdUp;
      // If the reason has changed, the machine must ask again, or it would go on showing the old reason.
      if (message !== holdUp?.message || until !== holdUp.until) break;
      const wait = () => effects.pause(until ?? renewsAt, signal, config.changed.next);
      await (until === undefined ? wait() : idle.busyWith(wait));
      if (signal.aborted || lifecycle.is('stopping')) return never();
    }
    return undefined;
  }

  /**
   * Runs an agent's job under the budget, charges it, and notes any limit or expired login that it met. The budget stops
   * a command's job only if that `isWatched`.
   */
  async runJob<Result extends Ran>(
    { key, role, agent, isWatched }: { key: string; role: string; agent: string | null; isWatched?: boolean },
    start: (allowance?: number) => Promise<Result>,
  ): Promise<Result> {
    const { world, config } = this.uses;
    const price = agent === null ? undefined : findAgent(config.plan, agent)?.price;
    const result = await (agent === null && !isWatched
      ? start()
      : this.spend.watch(key, price, start(this.spend.allowance(ownerOf(key)))));
    const priced = agent === null ? undefined : (result.spend ?? { model: agent, isEstimate: false });
    // Each try on a worker that was lost has been paid for too.
    for (const [index, lost] of world.forfeitsOf(key, price).entries()) {
      const spend = priced && {
        ...priced,
        soFar: undefined,
        ...lost,
        isEstimate: lost.isEstimate || priced.isEstimate,
      };
      this.spend.charge(`${key}+lost${index}`, role, spend ?? null);
    }
    this.spend.charge(key, role, result.spend);
    if (agent !== null) this.#learn(agent, result.outcome);
    return result;
  }

  #learn(agent: string, outcome: Ran['outcome']): void {
    const { records, clock, config } = this.uses;
    const now = clock.now();
    const known = this.#limitOn(agent);
    const extend = (limit: Backoff) => limit.until > (known?.until ?? 0) && records.put('limit', agent, limit);

    if (config.watches && outcome.kind === 'finished') this.#loggedOut.delete(agent);
    if (outcome.kind === 'loggedOut') {
      // An engine that stays up tries again by itself, after twice as long each time, up to an hour.
      const count = (this.#loggedOut.get(agent)?.count ?? 0) + 1;
      const renewsAt = config.watches ? now + Math.min(pollOf(config.plan) * 2 ** count, 3600_000) : undefined;
      const heading = outcome.isUnusable ? 'An agent cannot be used.' : 'An agent is not logged in.';
      const action = outcome.isUnusable ? outcome.remedy : `Log in (${outcome.remedy})`;
      const remedy = `${action}${config.watches ? '.' : ', then: ashore run'}`;
      this.#loggedOut.set(agent, { heading, message: outcome.message, remedy, renewsAt, count });
    } else if (outcome.kind === 'limited') {
      const { message, resetAt = 0 } = outcome;
      // Jobs that were running together hit the same limit, and must not each make the wait longer.
      if (resetAt > now) extend({ count: 0, message, until: resetAt });
      else if (!known || known.until <= now) extend(backOff(known ?? null, { message, at: now }));
    } else if (outcome.kind === 'fault' && outcome.fault.retryAfter) {
      extend({ count: 0, message: `${agent} asked for a pause`, until: outcome.fault.at + outcome.fault.retryAfter });
    } else if (known && known.until <= now && outcome.kind !== 'interrupted' && outcome.kind !== 'fault') {
      records.put('limit', agent, null);
    }
  }

  /** The refusal that ends a `run` in which an agent was logged out, however many tasks that held up. */
  get badLogin(): Refusal | undefined {
    const [login] = this.uses.config.watches ? [] : this.#loggedOut.values();
    return (
      login && new Refusal('environment', `${login.heading} ${login.message}\nNo attempt was spent.`, login.remedy)
    );
  }
}
