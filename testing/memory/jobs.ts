export interface Started<End> {
  end: End | undefined;
  ended: Promise<void>;
  /** Ends the job with what `conclude` gives, unless it has ended. */
  finish(conclude: () => End): void;
}

/** What an engine's wait for a job ends with if the engine closes first. */
export const letGo = 'the engine let go of its jobs';

/** The jobs of a run. They outlive the engine that started them, and starting one that exists attaches to it. */
export abstract class MemoryJobs<Order extends { key: string }, End> {
  readonly all = new Map<string, Order & Started<End>>();
  readonly #unwanted = new Set<string>();

  protected abstract begin(job: Order & Started<End>): void;
  protected abstract interrupt(job: Order & Started<End>): void;
  /** The end of a job that was stopped before it could start. */
  protected abstract prevented(): End;
  /** Hears of each order before it is started, or attached to `job`. */
  protected abstract admit(order: Order, job?: Order & Started<End>): void;

  running(): Array<Order & Started<End>> {
    return [...this.all.values()].filter((job) => !job.end);
  }

  /** The job with this key, and its parts. */
  under(key: string): Array<Order & Started<End>> {
    return [...this.all.values()].filter((job) => job.key.split('+')[0] === key);
  }

  #start(order: Order): Order & Started<End> {
    let onEnd = () => {};
    const job: Order & Started<End> = {
      ...order,
      end: undefined,
      ended: new Promise<void>((resolve) => {
        onEnd = resolve;
      }),
      finish(conclude: () => End) {
        job.end ??= conclude();
        onEnd();
      },
    };
    this.all.set(job.key, job);
    this.begin(job);
    return job;
  }

  #askToStop(key: string): void {
    this.#unwanted.add(key);
    const job = this.all.get(key);
    if (job && !job.end) this.interrupt(job);
  }

  /** The `JobRunner` of one engine, which learns of a job's end only after `delay`. */
  runnerFor(delay: () => Promise<unknown>) {
    const attached = new Set<string>();
    let isHalted = false;
    let close = () => {};
    const closed = new Promise<void>((resolve) => {
      close = resolve;
    });
    const endOf = async (job: Started<End>) => {
      await Promise.race([job.ended, closed]);
      await delay();
      if (!job.end) throw new Error(letGo);
      return job.end;
    };
    const stopEach = (jobs: Array<Order & Started<End>>) => {
      for (const job of jobs) this.#askToStop(job.key);
      return Promise.all(jobs.map(endOf));
    };
    return {
      run: async (order: Order): Promise<End> => {
        const { key } = order;
        attached.add(key);
        if (isHalted) this.#askToStop(key);
        const job = this.all.get(key);
        if (!job && this.#unwanted.has(key)) return this.prevented();
        this.admit(order, job);
        return endOf(job ?? this.#start(order));
      },
      stop: (key: string) => {
        this.#askToStop(key);
        return stopEach(this.under(key));
      },
      stopTask: (task: string) => stopEach(this.running().filter(({ key }) => key.startsWith(`${task}/`))),
      stopAll: () => {
        isHalted = true;
        for (const key of attached) if (!this.all.get(key)?.end) this.#askToStop(key);
      },
      close,
    };
  }
}
