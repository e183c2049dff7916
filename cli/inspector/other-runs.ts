import { openRun } from '../../engine/run.js';
import { Feed } from './feed.js';

const idleFor = 60_000;

/** The repository's other runs that pages have open. Each is watched until no page has shown it for a while. */
export class OtherRuns {
  readonly #open = new Map<string, Promise<Feed>>();

  constructor(
    private readonly repo: string | undefined,
    private readonly closing: AbortSignal,
  ) {}

  feedOf(run: string): Promise<Feed> {
    const known = this.#open.get(run);
    if (known) return known;
    const idle = new AbortController();
    const opening = openRun({ repo: this.repo, run }).then((found) =>
      Feed.open(found, AbortSignal.any([this.closing, idle.signal])),
    );
    const watched = opening.then((feed) => {
      const timer = setInterval(() => feed.isWatched || idle.abort(), idleFor).unref();
      return feed.ended.finally(() => clearInterval(timer));
    });
    watched.catch(() => {}).then(() => this.#open.delete(run));
    this.#open.set(run, opening);
    return opening;
  }
}
