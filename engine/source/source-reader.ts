import type { Failure } from '../../actors/forge/outage.js';
import { digest } from '../../actors/names.js';
import type { Reading } from '../../actors/sources/source.js';
import { issueName, runName } from '../../machines/keys.js';
import { is, isUnderWay } from '../../machines/tags.js';
import { limits } from '../../plan/limits.js';
import { listed } from '../../plan/warnings.js';
import type { BaseFollower } from '../delivery/base-follower.js';
import type { Outages } from '../delivery/outages.js';
import { haltChangedTasks } from '../recovery/plan-changes.js';
import type { Runtime } from '../runtime/runtime.js';
import { nextPoll } from '../runtime/settings.js';
import type { Scheduler } from '../schedule/scheduler.js';
import { type Listing, placed } from './listings.js';

const day = 24 * 3600_000;

/** An issue that waits on something outside the run is read again at every fifth poll, since its stamp will not show that. */
const pollsBetweenRereads = 5;

const tooLate =
  'Its new words came after the work was done, and are not acted on. Comment on the pull request instead.';

type Used = Runtime & { scheduler: Scheduler; outages: Outages; follower: BaseFollower; followPlan(): void };

/** Polls the plan's source, and keeps its entries as records, from which the run's plan follows. */
export class SourceReader {
  readonly entries: Map<string, Listing>;
  /** Each hears the ids of the entries that a reading has changed. */
  readonly listeners: Array<(changed: string[]) => Promise<void>> = [];
  /** `isSure`: the issue has been read twice at this stamp, which may not show a change within the same second. */
  #stamps = new Map<number, { stamp: string; isSure: boolean; ignored?: string }>();
  #polls = 0;
  /** Why the last reading failed, if it did. */
  failure: Failure | undefined;

  constructor(private readonly uses: Used) {
    this.entries = new Map(uses.records.all('entry').map((entry) => [entry.id, entry]));
  }

  get isOpen(): boolean {
    const { config, machines, lifecycle, scheduler } = this.uses;
    const isScheduling = is(machines.run.states.get(runName), 'scheduling') && !lifecycle.is('stopping');
    return config.plan.source !== undefined && scheduler.isAdmitting && isScheduling;
  }

  /** Called each time that the run begins to admit tasks. */
  begin(): void {
    if (this.isOpen && this.#polls === 0) this.#poll().catch(this.uses.lifecycle.fail);
  }

  async #poll(): Promise<void> {
    const { effects, clock, config, lifecycle, idle } = this.uses;
    while (!lifecycle.is('stopping')) {
      this.#polls++;
      if (this.isOpen) await idle.busyWith(() => this.#read());
      await effects.pause(nextPoll(config.plan, clock.now()));
    }
  }

  async #read(): Promise<void> {
    const { world, machines, lifecycle, outages, records } = this.uses;
    const isOver = (id: string) => is(machines.issue.states.get(issueName(id)), 'done');
    const known = [...this.entries.values()].map((entry) => ({
      id: entry.id,
      entry,
      isWanted: !entry.withdrawn && !isOver(entry.id),
    }));
    const held = new Set(known.flatMap(({ entry }) => (entry.hold && entry.issue ? entry.issue.number : [])));
    const isDue = (number: number, ignored?: string) =>
      this.#polls % pollsBetweenRereads === 0 && (ignored || held.has(number));
    const sure = [...this.#stamps].filter(([number, { isSure, ignored }]) => isSure && !isDue(number, ignored));
    const reading = await world.readSource({
      known,
      claims: true,
      stamps: new Map(sure.map(([number, { stamp }]) => [number, stamp])),
    });
    if (lifecycle.is('stopping')) return;

    const { failure, warning } = reading;
    this.failure = failure;
    outages.note('source', failure);
    const fault =
      failure &&
      !failure.outage &&
      `The source could not be read. ${failure.message.replace(/\.?$/, '.')} ${failure.remedy}`;
    this.#noteStamps(reading);
    const changed = this.#take(reading);
    const ignored = [...this.#stamps].flatMap(([number, { ignored }]) => (ignored ? `#${number} (${ignored})` : []));
    records.warn('source', [fault, warning].filter(Boolean).join(' ') || null);
    records.warn(
      'ignored issues',
      ignored.length > 0
        ? `These issues are left alone until somebody with write access labels them again: ${listed(ignored)}.`
        : null,
    );
    for (const listener of this.listeners) await listener(changed);
  }

  #noteStamps({ listed: issues }: Reading): void {
    if (!issues) return;
    const before = this.#stamps;
    this.#stamps = new Map(
      issues.flatMap(({ number, stamp, isRead, ignored }) => {
        const known = before.get(number);
        const now = isRead ? { stamp, isSure: known?.stamp === stamp, ignored } : known;
        return now ? [[number, now] as const] : [];
      }),
    );
  }

  /** Stores what has changed, in one batch, and returns its ids. */
  #take({ entries, withdrawn }: Reading): string[] {
    const { config, machines, records, clock, follower } = this.uses;
    const stateOf = (id: string) => machines.task.states.get(id);
    const hasLanded = (id: string) => Boolean(stateOf(id)?.context.commit);
    const planned = new Set(config.written.tasks.map(({ id }) => id));
    const next = new Map(this.entries);
    const refused: string[] = [];
    for (const entry of entries) {
      const before = next.get(entry.id);
      if (planned.has(entry.id) || (!before && next.size + planned.size >= limits.tasks)) {
        refused.push(entry.id);
        continue;
      }
      // Work that has landed keeps the words that it was done for, and work that has begun is not left without any.
      const isFixed = entry.words ? hasLanded(entry.id) && !stateOf(entry.id)?.context.delivered : stateOf(entry.id);
      const isLate = entry.words && entry.words.prompt !== before?.words?.prompt;
      const kept = before && isFixed ? { words: before.words, problem: isLate ? tooLate : undefined } : {};
      next.set(entry.id, {
        ...entry,
        ...kept,
        after: before?.after ?? [],
        usualAgent: before?.usualAgent ?? config.plan.agent,
      });
    }
    for (const { id, ...why } of withdrawn) {
      const before = next.get(id);
      if (before) next.set(id, { ...before, withdrawn: { ...why, at: clock.now() } });
    }
    for (const [id, entry] of next) {
      const { withdrawn: since } = entry;
      const isIdle = !hasLanded(id) && !isUnderWay(stateOf(id));
      if (since && isIdle && clock.now() - since.at > day)
        next.set(id, { ...entry, withdrawn: { ...since, isGone: true } });
    }
    const hasBegun = (id: string) => Boolean(stateOf(id)?.context.policy);
    for (const entry of placed(next, { planned, hasBegun, hasLanded })) next.set(entry.id, entry);
    const complaint = `The source's ${listed(refused)} cannot be taken: the plan has a task with that id, or the run has ${limits.tasks} tasks.`;
    if (refused.length > 0 || entries.length > 0)
      records.warn('refused entries', refused.length > 0 ? complaint : null);

    const isNew = (entry: Listing) => {
      const before = this.entries.get(entry.id);
      return before !== entry && (!before || digest(sorted(before)) !== digest(sorted(entry)));
    };
    const changed = [...next.values()].filter(isNew);
    for (const entry of changed) {
      this.entries.set(entry.id, entry);
      records.put('entry', entry.id, entry, { type: 'source' });
    }
    if (changed.length === 0) return [];
    this.uses.followPlan();
    follower.reconsider();
    haltChangedTasks(this.uses);
    return changed.map(({ id }) => id);
  }
}

const sorted = (entry: Listing) =>
  Object.entries(entry)
    .filter(([, value]) => value !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1));
