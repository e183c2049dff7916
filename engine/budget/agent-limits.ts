import type { Choice, Clearance } from '../../machines/clearance.js';
import type { InputOf } from '../../machines/effects.js';
import type { AgentSetback, Spend } from '../../machines/execution.js';
import { type Backoff, backOff } from '../../machines/fault.js';
import { findAgent, withFallbacks } from '../../plan/agents.js';
import { Refusal } from '../../plan/refusal.js';
import type { Engine } from '../engine.js';
import { recordIds } from '../format.js';
import { never } from '../runtime/effect-runner.js';

interface Ran {
  outcome: AgentSetback | { kind: 'finished' | 'failed' | 'gaveUp' | 'asked' | 'answered' | 'silent' };
  spend: Spend | null;
}

/** Says whether an agent may start, in any role: the budget, usage limits, logins and `--stop-at` all meet here. */
export class AgentLimits {
  /** Only for this engine's life: the next one tries again, since the person may have logged in. */
  readonly #loggedOut = new Map<string, { message: string; remedy: string }>();

  constructor(private readonly engine: Engine) {}

  #limitOn(agent: string): Backoff | undefined {
    return this.engine.records.get<Backoff>(recordIds.limit + agent);
  }

  clear(choice: Choice): Clearance {
    const { plan, config, meter, clock } = this.engine;
    const wait = (kind: 'limit' | 'budget' | 'manual', words: { message: string; remedy: string }, until?: number) =>
      ({ kind: 'wait', holdUp: { kind, ...words, until } }) as const;

    const overrun = meter.overrun();
    if (overrun) return wait('budget', overrun);
    const stopAt = config.stopAt ?? Number.POSITIVE_INFINITY;
    if (clock.now() >= stopAt)
      return wait('limit', { message: 'the time given with --stop-at has passed', remedy: 'ashore run' });

    const chain = withFallbacks(plan, choice.agent);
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
      if (login) return wait('manual', login);
      return {
        kind: 'go',
        choice: free.name === choice.agent ? choice : { agent: free.name, by: `the fallback of ${choice.agent}` },
      };
    }
    const until = Math.min(...limits.map((limit) => limit?.until ?? 0));
    const message = `${limits[0]?.message}; it goes again at ${new Date(until).toISOString()}`;
    return wait('limit', { message, remedy: 'ashore run' }, until < stopAt ? until : undefined);
  }

  /** A wait with an end keeps the engine going. One that needs a person lets the run come to rest. */
  async await({ choice, holdUp }: InputOf<'awaitClearance'>, signal: AbortSignal): Promise<undefined> {
    const { engine } = this;
    for (let clearance = this.clear(choice); clearance.kind === 'wait'; clearance = this.clear(choice)) {
      const { message, until } = clearance.holdUp;
      // Held up by something else now, the machine must ask again, or it would go on showing the old reason.
      if (message !== holdUp?.message || until !== holdUp.until) break;
      if (until === undefined) await engine.untilChanged(signal);
      else await engine.activity.during(() => engine.gate.pause(until, signal, engine.changed.signal));
      if (signal.aborted || engine.gate.isHurried) return never();
    }
    return undefined;
  }

  /** Runs an agent's job, and learns from how it ended. */
  async attend<Result extends Ran>(
    { key, role, agent }: { key: string; role: string; agent: string | null },
    start: (allowance?: number) => Promise<Result>,
  ): Promise<Result> {
    const { meter, world, plan } = this.engine;
    const price = agent === null ? undefined : findAgent(plan, agent)?.price;
    const result = await (agent === null ? start() : meter.watch(key, price, start(meter.allowance())));
    const priced = agent === null ? undefined : (result.spend ?? { model: agent, isEstimate: false });
    for (const [index, lost] of world.forfeitsOf(key, price).entries())
      meter.charge(
        `${key}+lost${index}`,
        role,
        priced ? { ...priced, soFar: undefined, ...lost, isEstimate: lost.isEstimate || priced.isEstimate } : null,
      );
    meter.charge(key, role, result.spend);
    if (agent !== null) this.#learn(agent, result.outcome);
    return result;
  }

  #learn(agent: string, outcome: Ran['outcome']): void {
    const { records: stored, clock } = this.engine;
    const now = clock.now();
    const known = this.#limitOn(agent);
    const extend = (limit: Backoff) => limit.until > (known?.until ?? 0) && stored.put(recordIds.limit + agent, limit);

    if (outcome.kind === 'loggedOut') {
      this.#loggedOut.set(agent, { message: outcome.message, remedy: `Log in (${outcome.remedy}), then: ashore run` });
    } else if (outcome.kind === 'limited') {
      const { message, resetAt = 0 } = outcome;
      // Jobs that were running together hit the same limit, and must not each make the wait longer.
      if (resetAt > now) extend({ count: 0, message, until: resetAt });
      else if (!known || known.until <= now) extend(backOff(known ?? null, { message, at: now }));
    } else if (outcome.kind === 'fault' && outcome.fault.retryAfter) {
      extend({ count: 0, message: `${agent} asked for a pause`, until: outcome.fault.at + outcome.fault.retryAfter });
    } else if (known && known.until <= now && outcome.kind !== 'interrupted' && outcome.kind !== 'fault') {
      stored.put(recordIds.limit + agent, null);
    }
  }

  /** Said once, at the end, however many tasks it held up. */
  get badLogin(): Refusal | undefined {
    const [login] = this.#loggedOut.values();
    return (
      login &&
      new Refusal('environment', `An agent is not logged in. ${login.message}\nNo attempt was spent.`, login.remedy)
    );
  }
}
