import { MemoryJobs } from '../../../dist/testing/memory/jobs.js';

const interrupted = () => ({ kind: 'interrupted' });

/** Jobs that take a random time, and do not outlive a power cut. An order has `begin` and `conclude` where a real one has a command. */
export class FakeJobs extends MemoryJobs {
  constructor(sim) {
    super();
    this.sim = sim;
  }

  admit(order, job) {
    if (job) this.sim.guarantees.jobIsAdopted(job, order);
    else this.sim.guarantees.jobStarts(order);
  }

  begin(job) {
    const { sim } = this;
    job.begin?.();
    sim.mayAmbush(job.key, 3);
    sim.timeline.after(sim.random.between(5, sim.random.pick([50, 500, 3000])), () => job.finish(job.conclude));
  }

  interrupt(job) {
    this.sim.timeline.after(this.sim.random.between(1, 200), () => job.finish(interrupted));
  }

  prevented() {
    return interrupted();
  }

  loseAll() {
    for (const job of this.running()) {
      job.finish(interrupted);
      this.sim.note('job lost');
    }
  }
}
