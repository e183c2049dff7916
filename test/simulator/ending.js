import { runArchive } from '../../dist/engine/process/run-archive.js';
import { hasWholeRun } from './fakes/forge.js';

const mostCalmTries = 6;

/** The end of a run that is done: `finish`, given again until the base has the work, and then the archiving. */
export class Ending {
  constructor(sim, withEngine, inProcess, drain) {
    Object.assign(this, { sim, withEngine, inProcess, drain });
  }

  /** Repeats `attempt` through a storm of mishaps, and then in a calm, until it returns true. */
  async #insist(what, attempt) {
    const { sim } = this;
    sim.isCalm = false;
    sim.mishapsLeft = 3;
    for (let tries = -3; tries < mostCalmTries; tries++) {
      if (tries === 0) Object.assign(sim, { isCalm: true }).disk.isFull = false;
      if (await attempt()) return;
    }
    sim.fail(`${what} does not end, though all goes well`);
  }

  async play() {
    const { sim } = this;
    const pr = sim.random.chance(0.6);
    const options = { pr, autoMerge: pr && sim.random.chance(0.5) };
    sim.mishaps = { crash: 4, powerCut: 3, fullDisk: 1, commit: 1 };
    sim.odds.mishap = sim.random.pick([0.01, 0.05]);
    sim.note(`finish${pr ? ' --pr' : ''}${options.autoMerge ? ' --auto-merge' : ''}`);
    let runsLeft = pr && sim.random.chance(0.3) ? 2 : 0;
    await this.#insist('finish', async () => {
      if ((await this.withEngine((engine) => this.#finish(engine, options))) === true) return true;
      // An engine answers the feedback on the pull request. One that is killed may leave a lock, so it is run again.
      if (runsLeft > 0 && (await this.drain())) runsLeft--;
      return false;
    });

    sim.mishaps = { crash: 1 };
    sim.odds.mishap = 0.2;
    const disk = { steps: [] };
    await this.#insist('the archiving', async () => {
      await this.inProcess((life) => this.#archive(life, disk));
      return disk.steps.includes('moveFolder');
    });
    const order = [...new Set(disk.steps)].join().replace(/,sweep$/, '');
    sim.require(order === 'stopWork,moveRefs,release,moveFolder', `the run was archived by ${disk.steps}`);
  }

  async #finish(engine, options) {
    const { all } = this.sim.repositories;
    const tips = all.map(({ git }) => git.tip);
    const isCurrent = async () => all.every(({ git }, index) => git.tip === tips[index]);
    const finishing = await engine.finisher.attempt(options, { made: new Map(), hasSynced: false }, { isCurrent });
    if (finishing?.state !== 'finished') return false;
    await engine.lateSteps.catchUp(true);
    await engine.lateSteps.runDue();
    for (const [index, { git }] of all.entries()) {
      this.sim.require(hasWholeRun(git, tips[index]), `the run was finished, and the base lacks ${tips[index]}`);
    }
    return true;
  }

  /** Once a ref may have moved, the next process must find a snapshot, and must not open the run's engine again. */
  #archive(life, disk) {
    const { sim } = this;
    const step = (name) => async () => {
      const state = {
        stopWork: 'stoppingWork',
        moveRefs: 'movingRefs',
        release: 'releasing',
        moveFolder: 'movingFolder',
      }[name];
      sim.reached.add(`archive ${state ?? 'sweeping'}`);
      await life.wait(5);
      if (name === 'stopWork') sim.require(!disk.snapshot, 'a run that was being archived was opened again');
      else if (state) sim.require(disk.snapshot?.value === state, `${name} began before its snapshot was on disk`);
      disk.steps.push(name);
      await life.wait(5);
    };
    const steps = Object.fromEntries(
      ['stopWork', 'moveRefs', 'release', 'moveFolder', 'sweep'].map((name) => [name, step(name)]),
    );
    const save = async (snapshot) => {
      await life.wait(5);
      disk.snapshot = JSON.parse(JSON.stringify(snapshot));
    };
    const input = { name: 'archived', hasFolder: true, delivered: [] };
    return runArchive(steps, input, disk.snapshot, save).then(() => sim.reached.add('archive archived'));
  }
}
