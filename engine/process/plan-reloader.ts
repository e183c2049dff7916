import { setTimeout as sleep } from 'node:timers/promises';
import type { Plan } from '../../plan/plan.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import type { Of } from '../commands/schema.js';
import { isSamePlan, type RunLocation, stampOf } from '../locate/run-location.js';
import type { RunConfig } from '../runtime/run-config.js';
import type { Owner } from './open.js';
import { requireAgents, requireCompatiblePlan, requireRepositories } from './preflight.js';

/** A change counts once the file has stayed the same for this long, since an editor may write it in pieces. */
const settleFor = 500;

/** The version of the plan that a live run works from, and the way to the next one. */
export class PlanReloader {
  #seen: string | undefined;
  #next: { location: RunLocation; plan: Plan; by?: string } | undefined;
  #looking = Promise.resolve();

  constructor(
    public location: RunLocation,
    private readonly config: RunConfig,
    /** Finds the plan anew, as it is on disk now. */
    private readonly reread: () => Promise<RunLocation>,
  ) {}

  get plan(): Plan {
    return this.config.plan;
  }

  /**
   * If the file holds another plan that is fit to go on with, this ends the engine so that the next works from it.
   * A version that is held counts only when a person has asked for it.
   */
  look(owner: Owner, asked?: Of<'adopt'>): Promise<void> {
    this.#looking = this.#looking.then(() => this.#look(owner, asked)).catch((error) => owner.engine.gate.fail(error));
    return this.#looking;
  }

  async #look({ engine, model }: Owner, asked?: Of<'adopt'>): Promise<void> {
    if (this.location.origin.source === null || (!asked && this.#seen === stampOf(this.location))) return;
    let stamp = stampOf(this.location);
    for (let before = this.#seen; before !== undefined && before !== stamp; stamp = stampOf(this.location)) {
      before = stamp;
      await sleep(settleFor);
    }

    let complaint: string | null = null;
    try {
      const found = await this.reread();
      const location =
        asked && found.held?.location.origin.text === asked.text ? (found.held?.location ?? found) : found;
      complaint = location.held?.warning ?? null;
      const plan =
        location.origin.text !== null && location.origin.text === this.location.origin.text && this.#seen === undefined
          ? this.plan
          : await location.plan();
      if (plan.name !== this.plan.name) throw new Refusal('plan', `its name is now "${plan.name}"`, '');
      if (!isSamePlan(plan, this.plan)) {
        requireAgents(plan, location);
        requireCompatiblePlan(location, plan, model.getSnapshot().context);
        if (plan.repos) await requireRepositories(location, plan);
        this.#next = { location, plan, by: asked?.by };
      }
    } catch (error) {
      complaint = `The plan file cannot be used, so the run goes on with its last good version: ${messageOf(error).slice(0, 1000)}`;
    }
    if (engine.gate.signal.aborted) return;
    this.#seen = stamp;
    engine.records.warn('plan', complaint);
    if (this.#next && !engine.halt) engine.outgrow();
  }

  /** Keeps looking while `use` runs, and looks once more at its end. */
  async during(owner: Owner, use: () => Promise<unknown>): Promise<void> {
    await this.look(owner);
    const timer = setInterval(() => this.look(owner), 1000);
    await use().finally(() => clearInterval(timer));
    await this.look(owner);
  }

  /** Makes the newest good version the one that the run works from. No engine may be open. */
  advance(): { by?: string } {
    const by = this.#next?.by;
    if (this.#next) {
      this.location = this.#next.location;
      this.config.revise(this.#next.plan, this.location.isFromGit);
    }
    this.#next = undefined;
    return { by };
  }
}
