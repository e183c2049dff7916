import { rmSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { orUndefined } from '../../dist/actors/files.js';
import { until } from '../driver.js';
import { processesOf } from './machine.js';

/** Kills the engine, jobs and the forge, one kill at a time and always with SIGKILL. */
export class Killer {
  /** The agents' jobs that a kill has hit, or whose service it has. Only these may have to run again. */
  hit = new Set();
  /** The jobs whose supervisor was killed too, and may have taken their last report with it. */
  unheard = new Set();
  ambushes = [];
  #inTurn = pLimit(1);

  constructor({ project, engine, count, isIssue, lookForLeaks }) {
    Object.assign(this, { project, engine, count, lookForLeaks });
    project.host.onRequest = async (method, path, when) => {
      const number = /issues\/(\d+)\/comments$/.exec(path)?.[1];
      const kind = /\/pulls(\/\d+)?$/.test(path) ? 'pull' : number && !isIssue(Number(number)) ? 'reply' : 'status';
      const due = this.ambushes.findIndex((each) => each.method === method && each.what === kind && each.when === when);
      if (due < 0 || this.#inTurn.activeCount > 0) return;
      this.ambushes.splice(due, 1);
      await this.#inTurn(() => this.#restartEngine());
      count('kills of the engine in a request');
      throw new Error('The engine that asked is gone.');
    };
  }

  async #restartEngine(meanwhile) {
    await this.engine.end('SIGKILL');
    await meanwhile?.();
    this.engine.start();
  }

  #kill(isMeant) {
    const victims = processesOf(this.project.repo).filter(isMeant);
    for (const { pid } of victims) orUndefined(() => process.kill(pid, 'SIGKILL'));
    return victims;
  }

  async #killEverything() {
    const { log } = this.project;
    const slots = new Set();
    await until(() => this.#kill(({ slot }) => slots.add(slot)).length === 0, 'every process to die');
    log.more();
    for (const slot of slots) {
      const { job } = log.all('began').findLast((each) => each.slot === slot) ?? {};
      for (const set of [this.hit, this.unheard]) set.add(job);
    }
  }

  /** Kills the victim while a job is parked, and lets the task go on. If the job is gone already, its successor parks too. */
  strike(victim, { job, task, slot }) {
    const { evidence } = this.project;
    const blows = {
      engine: () => this.#restartEngine(),
      agent: () => this.#kill((each) => each.job === job),
      check: () => this.#kill((each) => each.job === job),
      service: () => this.#kill((each) => each.slot === slot && each.job !== job),
      everything: () => this.lookForLeaks().then(() => this.#restartEngine(() => this.#killEverything())),
    };
    return this.#inTurn(async () => {
      if (victim === 'agent' || victim === 'service') this.hit.add(job);
      if ((await blows[victim]())?.length === 0) return false;
      this.count(`kills of ${victim === 'everything' ? victim : `the ${victim}`}`);
      for (const kind of ['agent', 'check']) rmSync(join(evidence, `${task}.${kind}`), { force: true });
      return true;
    });
  }

  /** The forge stays down until ashore has missed it. */
  async killForge() {
    const { server } = this.project.host;
    await server.kill();
    await until(async () => (await this.engine.status()).outages, '`status` to show the outage');
    await server.start();
    this.count('kills of the forge');
  }

  /** Resolves once no kill is under way, or to come. */
  stop() {
    this.project.host.onRequest = undefined;
    return this.#inTurn(() => {});
  }
}
