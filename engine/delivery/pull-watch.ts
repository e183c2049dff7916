import { isDeepStrictEqual } from 'node:util';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { never } from '../runtime/effect-runner.js';
import type { Runtime } from '../runtime/runtime.js';
import { nextPoll } from '../runtime/settings.js';
import { Trigger } from '../runtime/trigger.js';
import type { Outages } from './outages.js';

const longestPause = 30_000;

/** The pauses while the forge itself is waited for. They grow slowly, so that little time is lost after a short wait. */
export function* pausesBetweenLooks(): Generator<number, never> {
  for (let pause = 500; ; pause = Math.min(Math.round(pause * 1.5), longestPause)) yield pause;
}

/**
 * The list of pull requests does not show checks, nor a change within the second of the last one. So a pull request is
 * read in full for this many polls after a change, and after that at every tenth.
 */
const [pollsAfterChange, pollsBetweenLooks] = [3, 10];

interface Terms {
  isOpen(): boolean;
  look(input: InputOf<'survey'>): Promise<OutputOf<'survey'>>;
  /** The forge has taken too long over this delivery. */
  onOverdue(key: string): void;
}

/** Decides when a delivery at rest gets another turn. It knows only what this engine has looked at. */
export class PullWatch {
  /** Fires when work has reached the base or the branch, which may clear any delivery's obstacle. */
  readonly progress = new Trigger();
  /** By owner, since its last turn: what aborts upon progress, and what wakes it. An owner that is absent is due. */
  readonly #turns = new Map<string, { progress: AbortSignal; nudge: AbortController }>();
  readonly #lists = new Map<string | undefined, { poll: number; list: ReturnType<PullWatch['list']> }>();

  constructor(
    private readonly uses: Runtime,
    private readonly outages: Outages,
    private readonly terms: Terms,
  ) {}

  noteTurn(owner: string): void {
    this.#turns.set(owner, { progress: this.progress.next, nudge: new AbortController() });
  }

  /** Has the owner's delivery take another turn as soon as it is at rest. */
  nudge(owner: string): void {
    const turn = this.#turns.get(owner);
    this.#turns.delete(owner);
    turn?.nudge.abort();
  }

  nudgeAll(): void {
    for (const owner of [...this.#turns.keys()]) this.nudge(owner);
  }

  /** The repository's open pull requests, or undefined if they cannot be listed. */
  async list(repo: string | undefined) {
    const listed = await this.uses.world.listPulls({ repo }).catch(() => undefined);
    this.outages.note('forge', listed?.kind === 'obstructed' ? listed : undefined);
    return listed?.kind === 'listed' ? listed : undefined;
  }

  /** All deliveries of a repository share one list at each poll. */
  async #stampOf({ key, branch }: InputOf<'awaitNews'>, poll: number): Promise<string | undefined> {
    const repo = this.uses.config.repoOf(key);
    let shared = this.#lists.get(repo);
    if (shared?.poll !== poll) shared = { poll, list: this.list(repo) };
    this.#lists.set(repo, shared);
    const list = await shared.list;
    return list && `${list.base} ${list.stamps.get(branch)}`;
  }

  /** Resolves when another turn could end differently from the last. */
  async awaitNews(given: InputOf<'awaitNews'>, signal: AbortSignal): Promise<undefined> {
    const { since, isObstructed, isBrief, ...input } = given;
    const { idle, effects, lifecycle, clock, config } = this.uses;
    const turn = this.#turns.get(ownerOf(input.key));
    if (!turn) return lifecycle.is('stopping') ? never() : undefined;
    const cuts = [signal, turn.nudge.signal, ...(isObstructed ? [turn.progress] : [])];
    const isDue = () => cuts.some(({ aborted }) => aborted);
    // Counted down by the pauses, so that time in which the computer sleeps does not count.
    let patience = isBrief ? config.plan.timeout * 1000 : 0;
    let [stamp, quietPolls] = ['', 0];
    for (const pause of pausesBetweenLooks()) {
      if (isDue()) break;
      const poll = patience > 0 ? undefined : nextPoll(config.plan, clock.now());
      const idleness = lifecycle.idleness.next;
      // Only a wait for the forge keeps the engine busy. If it waits for people, the run ends and says so.
      if (poll === undefined)
        await idle.busyWith(() => effects.pause(clock.now() + Math.min(pause, patience), ...cuts));
      else await effects.pause(poll, idleness, ...cuts);
      if (lifecycle.is('stopping') || signal.aborted) return never();
      patience -= pause;
      if (isBrief && patience <= 0) this.terms.onOverdue(input.key);
      if (!this.terms.isOpen() || isDue()) continue;

      // The look before the engine ends is always a full one.
      if (poll !== undefined && !idleness.aborted) {
        const now = await effects.run(input, signal, () => this.#stampOf(given, poll));
        if (now === undefined) continue;
        [stamp, quietPolls] = [now, now === stamp ? quietPolls + 1 : 0];
        const mayHaveNews = since === null || isBrief || since.feedback?.isChecking;
        if (!mayHaveNews && quietPolls >= pollsAfterChange && quietPolls % pollsBetweenLooks !== 0) continue;
      }
      const now = await effects.run(input, signal, () => this.terms.look(input)).catch(() => undefined);
      if (!isDeepStrictEqual(asStored(now?.kind === 'seen' ? now.survey : null), asStored(since))) break;
    }
    return undefined;
  }
}

const asStored = (value: unknown): unknown => JSON.parse(JSON.stringify(value));
