import { EventEmitter, once } from 'node:events';
import type { ActivitySlotInfo, CustomSlotSupplier } from '@temporalio/worker';

/** How long a seat is held for a list's next check, so that the list does not queue behind a long job. */
const heldFor = 5000;

/** A worker's `-j` limit, shared by all its queues. Temporal's own limit is per queue. */
export class Seats {
  readonly #changes = new EventEmitter().setMaxListeners(0);
  readonly #held = new Map<string, NodeJS.Timeout>();
  #waiting = 0;

  constructor(private free: number) {}

  takeIfFree(): boolean {
    const isFree = this.free > this.#waiting;
    if (isFree) this.free--;
    this.#changes.emit('change');
    return isFree;
  }

  /** For a job pinned to this worker. Takes the seat held for its list, or else the next free seat. */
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
   * Lets one shared queue be polled while a seat is free. If two queues both bring a job for the last seat, one job
   * goes back. Call `arrived` when a poll has brought a job.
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
