import { EventEmitter, once } from 'node:events';
import type { ActivitySlotInfo, CustomSlotSupplier } from '@temporalio/worker';

/** How long a seat waits for the next check of a list, so that the list does not queue behind an hour's job. */
const heldFor = 5000;

/** A worker's `-j`, shared between all of its queues. Temporal's own limit is for one queue. */
export class Seats {
  readonly #changes = new EventEmitter().setMaxListeners(0);
  readonly #held = new Map<string, NodeJS.Timeout>();
  #waiting = 0;

  constructor(private free: number) {}

  /** For a job that any worker can run. */
  takeIfFree(): boolean {
    const isFree = this.free > this.#waiting;
    if (isFree) this.free--;
    this.#changes.emit('change');
    return isFree;
  }

  /** For a job that only this worker can run: the seat that was held for its list, or else the next that is free. */
  async takeFor(list: string, signal: AbortSignal): Promise<void> {
    clearTimeout(this.#held.get(list));
    if (this.#held.delete(list)) return;
    this.#waiting++;
    try {
      while (this.free === 0) await once(this.#changes, 'change', { signal });
      this.free--;
    } finally {
      this.#waiting--;
      this.#changes.emit('change');
    }
  }

  leave(heldForList?: string): void {
    if (heldForList !== undefined && !this.#held.has(heldForList)) {
      const expire = () => this.#held.delete(heldForList) && this.leave();
      this.#held.set(heldForList, setTimeout(expire, heldFor).unref());
      return;
    }
    this.free++;
    this.#changes.emit('change');
  }

  /**
   * Lets one shared queue be polled while a seat is free. Two queues may then both bring a job for the last seat,
   * and one of those goes back. `arrived` tells it that the poll has brought a job.
   */
  door(): { supplier: CustomSlotSupplier<ActivitySlotInfo>; arrived(): void } {
    let poll: object | undefined;
    const mayPoll = () => poll === undefined && this.free > this.#waiting;
    const arrived = () => {
      poll = undefined;
    };
    return {
      arrived,
      supplier: {
        type: 'custom',
        reserveSlot: async (_, signal) => {
          while (!mayPoll()) await once(this.#changes, 'change', { signal });
          poll = {};
          return poll;
        },
        tryReserveSlot: () => null,
        markSlotUsed: () => {},
        releaseSlot: ({ permit }) => {
          if (permit === poll) arrived();
          this.#changes.emit('change');
        },
      },
    };
  }
}
