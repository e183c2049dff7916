import { setImmediate } from 'node:timers/promises';
import { createEngine } from '../../dist/engine/engine.js';
import { format } from '../../dist/engine/format.js';
import { reviseTasks } from '../../dist/engine/recovery/plan-changes.js';
import { recover } from '../../dist/engine/recovery/recover.js';
import { hasBranch } from '../../dist/engine/runtime/has-branch.js';
import { RunConfig } from '../../dist/engine/runtime/run-config.js';
import { machineOf, ownerOf, runName } from '../../dist/machines/keys.js';
import { createJournal } from '../../dist/persistence/journal.js';
import { openStore } from '../../dist/persistence/store.js';
import { repeats } from '../../dist/plan/repeat.js';
import { Life, Timeline } from '../../dist/testing/memory/timeline.js';
import { Audit } from './audit.js';
import { Ending } from './ending.js';
import { FakeDisk } from './fakes/disk.js';
import { FakeGit } from './fakes/git.js';
import { FakeJobs } from './fakes/jobs.js';
import { FakeIssues } from './fakes/source.js';
import { intercept, isInjected } from './intercept.js';
import { Person } from './person.js';
import { randomPlan, sizes } from './plan.js';
import { randomOf } from './random.js';
import { Repositories } from './repositories.js';
import { SourceGuarantees } from './source-guarantees.js';
import { Steps } from './steps.js';
import { watch } from './watch.js';

const mostEvents = 50_000;
const mostCalmRounds = 20;

/** One run of one random plan. It is stormy at first and then calm, and in the calm it must get done. */
export class Simulation {
  /** The first guarantee that was broken. */
  failure;
  trace = [];
  injected = [];
  reached = new Set();
  answered = new Set();
  /** The keys of the effects that threw. */
  threw = new Set();
  worktrees = new Map();
  /** The owners of the records that were damaged. */
  harmed = new Set();
  wasDamaged = false;
  hasMeddled = false;
  isCalm = false;
  #life;
  #ambush;
  /** Takes a command, while an engine does. */
  #serve;
  /** Takes a new version of the plan, likewise. */
  #revise;
  #config;

  constructor(seed) {
    const random = randomOf(seed);
    this.random = random;
    this.size =
      sizes[random.weighted(Object.fromEntries(Object.entries(sizes).map(([name, { share }]) => [name, share])))];
    this.written = randomPlan(random, this.size);
    this.timeline = new Timeline();
    this.git = new FakeGit(this.timeline);
    this.disk = new FakeDisk(this);
    this.jobs = new FakeJobs(this);
    this.audit = new Audit(this);
    this.repositories = new Repositories(this);
    this.guarantees = this.repositories.guarantees;
    this.issues = new FakeIssues(this);
    this.sourceGuarantees = new SourceGuarantees(this);
    this.steps = new Steps(this);
    this.person = new Person(this);
    const [first] = this.written.tasks;
    if (!repeats(this.written, first) && random.chance(0.1))
      this.repositories.of(first.id).guarantees.deliveries.wasDeliveredBefore(first);

    // Each seed leaves some kinds of trouble out, or the common ones would keep the rare ones from ever meeting.
    const sometimes = (weight, odds = 0.5) => (random.chance(odds) ? weight : 0);
    this.isFlawless = random.chance(0.2);
    const flawed = (odds) => (this.isFlawless ? 0 : random.pick(odds));
    this.odds = {
      ...{ wrong: flawed([0.05, 0.15, 0.3]), overlap: flawed([0, 0.5, 0.9]), throwing: flawed([0, 0, 0.02, 0.06]) },
      ...{ lateness: sometimes(0.05), damage: sometimes(0.5, 0.3), mishap: random.pick([0.005, 0.015, 0.04]) },
      editing: flawed([0, 0, 0.2]),
      ambush: sometimes(0.1, 0.7),
    };
    this.flaws = { breaks: sometimes(3), clashes: sometimes(6), strays: 1, bends: sometimes(12) };
    this.mishaps = {
      ...{ crash: sometimes(4, 0.7) + 0.1, powerCut: sometimes(3), fullDisk: sometimes(1) },
      ...{
        command: sometimes(6),
        commit: sometimes(1),
        push: sometimes(2),
        checkOut: sometimes(1, 0.2),
        edit: sometimes(2, 0.4),
      },
    };
    this.mishapsLeft = random.between(1, this.size.mishaps);
    this.watches = random.chance(this.written.deliver || this.written.source ? 0.4 : 0.02);
  }

  /** What ashore has yet to do for pull requests, issues and steps, which a run that is done may still have. */
  outstanding() {
    const pulls = this.repositories.all.flatMap(({ guarantees }) => guarantees.pulls.outstanding());
    return [...pulls, ...this.sourceGuarantees.outstanding(), ...this.steps.outstanding()];
  }

  /** With the fix tasks that wave reviews have added. */
  get plan() {
    return this.#config?.plan ?? this.written;
  }

  log(line) {
    this.trace.push(`${this.timeline.now} ${line}`);
  }

  note(injection, detail = '') {
    this.injected.push(injection);
    this.log(`! ${injection} ${detail}`);
  }

  fail(message) {
    if (this.failure === undefined) this.log(`FAILED: ${message}`);
    this.failure ??= message;
  }

  require(holds, otherwise) {
    if (!holds) this.fail(otherwise);
  }

  /** Mishaps are drawn to a state's first visit, so that a brief or rare state gets as many as a common one. */
  reaches({ kind, name }, path) {
    const state = `${kind} ${path}`;
    // These leave a live engine little time, so chance alone would seldom bring the command that they call for.
    if (
      /^task (landed|.*manual|.*claimed)$|^steps (running|awaitingSignal|blocked)/.test(state) &&
      this.mishaps.command > 0 &&
      this.random.chance(0.4)
    )
      this.timeline.after(
        this.random.between(0, 100),
        () => this.isCalm || this.#serve?.(this.person.anyCommand(ownerOf(name))),
      );
    if (!this.reached.has(state)) this.mayAmbush(name, (this.reached.size / 20) ** 2);
    this.reached.add(state);
  }

  mayAmbush(key, times) {
    if (!this.random.chance(this.odds.ambush * times)) return;
    this.#ambush = { task: ownerOf(key), events: this.random.between(0, 4) };
  }

  goesWrong(times = 1) {
    return !this.isCalm && this.random.chance(this.odds.wrong * times);
  }

  async run() {
    let isOver = false;
    this.#story()
      .catch((error) => this.fail(`threw ${error.stack ?? error.message}`))
      .then(() => {
        isOver = true;
      });
    for (let events = 0; ; events++) {
      await setImmediate();
      if (isOver || this.failure !== undefined) return this;
      if (events > mostEvents) this.fail('the run does not end');
      else if (this.#isMishapDue()) this.#mishap();
      else if (!this.timeline.advance()) this.fail('the engine hangs');
    }
  }

  #isMishapDue() {
    if (this.isCalm || this.mishapsLeft === 0 || this.#life?.isOver !== false) return false;
    if (this.#ambush) return this.#ambush.events-- === 0;
    return this.random.chance(this.odds.mishap);
  }

  #mishap() {
    const victim = this.#ambush?.task;
    this.#ambush = undefined;
    this.mishapsLeft--;
    const kind = this.random.weighted(this.mishaps);
    if (kind === 'crash' || kind === 'powerCut') {
      this.note(kind === 'crash' ? 'crash' : 'power cut');
      this.#life.end('killed');
    }
    if (kind === 'powerCut') {
      this.disk.cutPower();
      this.jobs.loseAll();
    } else if (kind === 'fullDisk') {
      this.note('full disk');
      this.disk.isFull = true;
    } else if (kind === 'command') {
      const command = this.person.anyCommand(victim);
      const serve = this.#serve;
      serve?.(command);
      if (this.random.chance(0.2)) serve?.(this.random.chance(0.5) ? command : this.person.anyCommand(command.task));
    } else if (kind === 'edit') this.#revise?.();
    else if (kind !== 'crash') this.person[kind]();
  }

  async #story() {
    const { random, person } = this;
    await createJournal(this.disk.openBy(new Life(this.timeline)), format);
    const isDone = () => this.audit.machine(`run/${runName}`)?.path === 'done';

    for (let lives = 0; lives < this.size.lives && (!this.isAtRest || person.errands().length > 0); lives++) {
      const way = random.weighted({ drain: 12, until: 1, step: 1, watch: this.watches ? 20 : 0 });
      const task = random.pick(this.plan.tasks).id;
      if (way === 'drain') await this.#drain();
      else if (way === 'watch') await this.#watch();
      else await this.#drive((engine) => (way === 'step' ? engine.runLoop.step() : engine.runLoop.drain(task)));
      await this.#meanwhile();
      for (const command of person.errands()) if (random.chance(0.8)) await this.#withNoEngine(command);
      while (this.mishaps.command > 0 && random.chance(isDone() ? 0.3 : 0.45)) {
        await this.#withNoEngine(person.anyCommand());
      }
    }

    this.isCalm = true;
    this.disk.isFull = false;
    for (const { git } of this.repositories.all) git.isCheckedOut = false;
    this.log('calm');
    if (this.watches) await this.#watch();
    for (let round = 0; !(this.isAtRest && isDone() && this.outstanding().length === 0); round++) {
      if (round === mostCalmRounds)
        return this.fail(`${this.outstanding()[0] ?? 'the run does not get done'}, though all goes well`);
      if (this.isAtRest) await this.#ownBriefly(person.remedies());
      for (const command of person.errands()) await this.#withNoEngine(command);
      this.require(await this.#drain(), 'the engine did not come to rest, though all goes well');
    }
    if (random.chance(0.5))
      await new Ending(
        this,
        (use) => this.#own(use),
        (live) => this.#live(live),
        () => this.#drain(),
      ).play();
  }

  async #meanwhile() {
    const { random } = this;
    await this.timeline.wait(random.pick([0, 30, 5000]));
    if (random.chance(0.8)) this.disk.isFull = false;
    for (const { git } of this.repositories.all) if (random.chance(0.7)) git.isCheckedOut = false;
    if (random.chance(this.odds.editing)) this.person.editPlan();
    if (this.mishapsLeft === 0 || !random.chance(this.odds.damage)) return;
    this.mishapsLeft--;
    this.wasDamaged = true;
    this.isAtRest = false;
    for (const id of this.disk.damage()) this.harmed.add(id === 'anyone' ? id : ownerOf(machineOf(id)?.name ?? ''));
  }

  /** Returns true if the engine ended because nothing more could run. */
  async #drain() {
    const { rested } = await this.#drive((engine) => engine.runLoop.drain());
    if (rested) this.guarantees.cameToRest();
    this.isAtRest = Boolean(rested);
    return this.isAtRest;
  }

  #watch() {
    return this.#drive((engine) => watch(this, engine, this.#life, (command) => this.#serve?.(command)), {
      watch: true,
    });
  }

  /** As `drive` and the plan reloader do it. */
  #drive(go, flags) {
    return this.#own(async (engine) => {
      const open = [];
      const { lifecycle } = engine;
      const expectInjected = (error) => this.require(isInjected(error), `a command threw ${error.stack}`);
      let revising;
      this.#serve = (command) => {
        if (!lifecycle.is('ended') && !revising)
          open.push(this.person.give(engine, command, true).catch(expectInjected));
      };
      this.#revise = () => {
        if (lifecycle.is('stopping') || lifecycle.actor.getSnapshot().matches('opening') || revising) return;
        if (this.random.chance(0.2)) return lifecycle.send({ type: 'reload' });
        const plan = this.person.nextPlan();
        const storePlan = () => this.#life.wait(this.random.between(1, 50)).then(() => (this.written = plan));
        revising = reviseTasks(engine, plan, storePlan).then(() => (revising = undefined));
        open.push(revising);
      };
      try {
        await go(engine);
      } finally {
        this.#serve = this.#revise = undefined;
        await Promise.all(open);
      }
      return { rested: !lifecycle.is('stopping') };
    }, flags);
  }

  /** These commands need jobs, so each opens an engine of its own. */
  #withNoEngine(command) {
    if (!/claim|sync|finish/.test(command.type)) return this.#ownBriefly([command]);
    return this.#drive(async (engine) => {
      if (await engine.runLoop.serveOnly(!hasBranch(engine))) await this.person.give(engine, command, false);
    });
  }

  #ownBriefly(commands) {
    return this.#own(async (engine) => {
      engine.lifecycle.stop({ kind: 'stop', by: 'a person', why: 'no engine is running' });
      for (const command of commands) await this.person.give(engine, command, false);
      await engine.idle.untilIdle();
      return {};
    });
  }

  /** As `withEngine` does it. */
  #own(use, flags) {
    return this.#live(async (life) => {
      const store = await openStore(this.disk.openBy(life), format, life, this.disk.limits);
      this.audit.opened(store);
      this.#config = new RunConfig(this.written, flags);
      const world = () => intercept(this, life, this.repositories.world(life));
      const engine = createEngine({ config: this.#config, store, clock: life, world });
      this.reached.add('lifecycle opening');
      engine.lifecycle.actor.subscribe(({ value }) => this.reached.add(`lifecycle ${value}`));
      let result;
      try {
        await recover(engine);
        result = await use(engine);
      } catch (error) {
        await engine.close().catch(() => {});
        throw error;
      }
      await engine.close();
      return result;
    });
  }

  /** Runs a process that may be killed at any point. Returns its result, or `killed` or `failed`. */
  async #live(live) {
    const life = new Life(this.timeline);
    this.#life = life;
    this.isAtRest = false;
    this.log('a process takes the run');
    live(life).then(life.end, (error) => {
      this.require(isInjected(error), `the engine threw ${error.stack ?? error.message}`);
      life.end('failed');
    });
    const how = await life.ended;
    this.#serve = this.#revise = undefined;
    return how;
  }
}
