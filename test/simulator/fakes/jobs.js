/** The jobs of a run. They outlive the engine that started them, but not a power cut. */
export class FakeJobs {
  all = new Map();
  #unwanted = new Set();

  constructor(sim) {
    this.sim = sim;
  }

  running() {
    return [...this.all.values()].filter((job) => !job.end);
  }

  /** The job with this key, and its parts. */
  under(key) {
    return [...this.all.values()].filter((job) => job.key.split('+')[0] === key);
  }

  #start(order) {
    const { sim } = this;
    sim.guarantees.jobStarts(order);
    const job = { ...order, end: undefined };
    job.ended = new Promise((resolve) => {
      job.finish = (conclude) => {
        job.end ??= conclude();
        resolve();
      };
    });
    this.all.set(job.key, job);
    order.begin?.();
    sim.mayAmbush(job.key, 3);
    sim.timeline.after(sim.random.between(5, sim.random.pick([50, 500, 3000])), () => job.finish(order.conclude));
  }

  #askToStop(key) {
    this.#unwanted.add(key);
    const job = this.all.get(key);
    if (!job || job.end) return;
    this.sim.timeline.after(this.sim.random.between(1, 200), () => job.finish(() => ({ kind: 'interrupted' })));
  }

  loseAll() {
    for (const job of this.running()) {
      job.finish(() => ({ kind: 'interrupted' }));
      this.sim.note('job lost');
    }
  }

  /** The `JobRunner` of one process. An order has `begin` and `conclude` where a real one has a command. */
  runnerFor(life) {
    const attached = new Set();
    let isHalted = false;
    let close;
    const closed = new Promise((resolve) => {
      close = resolve;
    });
    const endOf = async (job) => {
      await Promise.race([job.ended, closed]);
      await life.wait(1);
      if (!job.end) throw new Error('injected: the engine let go of its jobs');
      return job.end;
    };
    const stopEach = (jobs) => {
      for (const job of jobs) this.#askToStop(job.key);
      return Promise.all(jobs.map(endOf));
    };
    return {
      run: async (order) => {
        const { key } = order;
        attached.add(key);
        if (isHalted) this.#askToStop(key);
        if (this.all.has(key)) this.sim.guarantees.jobIsAdopted(this.all.get(key), order);
        else if (this.#unwanted.has(key)) return { kind: 'interrupted' };
        else this.#start(order);
        return endOf(this.all.get(key));
      },
      stop: (key) => {
        this.#askToStop(key);
        return stopEach(this.under(key));
      },
      stopTask: (task) => stopEach(this.running().filter(({ key }) => key.startsWith(`${task}/`))),
      stopAll: () => {
        isHalted = true;
        for (const key of attached) if (!this.all.get(key)?.end) this.#askToStop(key);
      },
      close,
    };
  }
}
