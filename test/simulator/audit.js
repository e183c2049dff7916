import { keyOf, machineOf, ownerOf, pathOf } from '../../dist/machines/keys.js';
import { repoOf } from '../../dist/plan/repositories.js';
import { barrierOf } from '../../dist/plan/waves.js';
import { HistoryAudit } from './history-audit.js';
import { qualified } from './repositories.js';

/** Reads the journal as the disk syncs it, without the store's help, and holds each batch to the rules. */
export class Audit {
  /** The latest durable record of each id. */
  #records = new Map();
  /** `<command's sender> <task>`, for each command that is in a durable record. */
  #heard = new Set();
  /** The id of the record of each durable `submit`. */
  #submissions = [];

  /** Waves in which a task has landed since their change was last gathered. */
  #unreviewed = new Set();
  #passed = new Set();
  #history;
  /** `<task> <need>`, for each task that had begun when a task that it needs was given new work. */
  outlived = new Set();

  constructor(sim) {
    this.sim = sim;
    this.#history = new HistoryAudit(sim);
  }

  /** The durable snapshots, of every kind or of one. */
  machines(kind = '') {
    return [...this.#records.values()].filter(({ id, path }) => path && id.startsWith(kind));
  }

  has(id) {
    return this.#records.has(id);
  }

  machine(id) {
    const record = this.#records.get(id);
    return record?.path ? record : undefined;
  }

  #take({ id, seq, data }) {
    const machine = data && machineOf(id);
    const { status, value, context, children } = machine ? data : {};
    this.#records.set(id, { id, seq, machine, status, context, children, path: value && pathOf(value) });
    return this.machine(id);
  }

  synced(bytes) {
    const { sim } = this;
    for (const line of bytes.toString().split('\n').slice(0, -1)) {
      const record = JSON.parse(line);
      this.#history.synced(record);
      const { id, cause } = record;
      const before = this.machine(id);
      const after = this.#take(record);
      const sender = cause?.by ?? cause?.halt?.by;
      const name = id.slice(id.indexOf('/') + 1);
      if (sender) this.#heard.add(`${sender} ${id.startsWith('steps/') ? ownerOf(name) : name}`);
      if (cause?.type === 'submit') this.#submissions.push(id);
      if (!after) continue;
      sim.log(`  ${id} is ${after.path} (${cause?.type})`);
      sim.reaches(after.machine, after.path);
      if (id.startsWith('task/')) sim.sourceGuarantees.taskMoves(after.machine.name, cause);
      if (
        id.startsWith('task/') &&
        before?.context.renewedAt !== after.context.renewedAt &&
        !/recovery|reconcile/.test(cause?.type)
      )
        sim.guarantees.startsOver(after.machine.name);
      if (!sim.wasDamaged) this.#followWaves(before, after, cause);
      if (!before || (sim.wasDamaged && cause?.type === 'recovery')) continue;
      sim.require(
        before.status !== 'done' ||
          (before.path === 'landed' && /^(revert|settle|renew)$/.test(cause.type)) ||
          cause.type === 'followUp' ||
          (before.path === 'closed' && cause.type === 'listed') ||
          after.machine.name.startsWith('@sync'),
        `${id} changed after it had ended`,
      );
      sim.require(after.context.step >= before.context.step, `the counter of ${id} went back`);
    }
    this.#requireExclusiveHolds();
  }

  tailIsClosing() {
    if (!this.sim.wasDamaged) this.#history.follow();
  }

  hasEverPassed(barrier) {
    return this.#passed.has(barrier);
  }

  #followWaves(before, { machine: { kind, name }, path, context }, cause) {
    const { tasks } = this.sim.plan;
    if (kind === 'wave' && before?.path !== path) {
      const { git, guarantees } = this.sim.repositories.of(name);
      const barrierAt = (commit) =>
        tasks.filter(({ id }) => id === git.read(commit).task).map(({ wave, repo }) => barrierOf(wave, repo));
      if (path === 'gathering') this.#unreviewed.delete(name);
      if (path === 'gathering') guarantees.deliveries.waveIsGathered(name);
      if (/passed|reopened/.test(path))
        guarantees.deliveries.waveIsJudged(name, (commit) => barrierAt(commit).includes(name));
    }
    if (kind === 'wave' && path === 'passed') {
      this.#passed.add(name);
      this.sim.require(!context.policy.review || !this.#unreviewed.has(name), `${name} passed with a task unreviewed`);
    }
    const { wave, repo } = (kind === 'task' && tasks.find(({ id }) => id === name)) || {};
    if (wave && context.commit && !context.delivered && !before?.context.commit)
      this.#unreviewed.add(barrierOf(wave, repo));
    if (wave !== 2 || cause?.type !== 'admit') return;
    for (const { id } of tasks.filter((task) => task.wave === 1))
      this.sim.require(
        this.machine(`task/${id}`)?.status === 'done',
        `${name} was admitted while ${id} was unfinished`,
      );
  }

  #requireExclusiveHolds() {
    const things = [];
    let seats = 0;
    for (const { context } of this.#records.values()) {
      if (!context?.holds) continue;
      const repo = context.request?.repo ?? repoOf(this.sim.plan, ownerOf(context.name));
      if (context.holds.workspace) things.push(qualified(repo, context.holds.workspace));
      things.push(...context.holds.locks);
      seats += context.holds.seat;
    }
    if (this.#isStale) return;
    this.sim.require(new Set(things).size === things.length, `one of these is held twice: ${things}`);
    this.sim.require(seats <= this.sim.plan.jobs, `${seats} seats are held`);
  }

  /** After damage, what is read may be older than what was written, until recovery has dealt with it. */
  #isStale = false;

  #isOver(id) {
    return (this.machine(id)?.status ?? 'done') === 'done';
  }

  /** A list, or a machine that has ended and that no other waits for. */
  #mayBeEvicted({ id }) {
    const { kind, name } = machineOf(id) ?? {};
    if (!kind) return id.startsWith('list/');
    const isAwaited = this.machines().some(({ status, context }) => status !== 'done' && keyOf(context) === name);
    return !/^(run|wave|task)$/.test(kind) && this.#isOver(id) && !isAwaited;
  }

  opened(store) {
    if (this.sim.wasDamaged) {
      this.#records.clear();
      for (const record of store.records.values()) this.#take(record);
      this.#isStale = true;
      return;
    }
    this.#history.requireWhole(store.records);
    const absent = [...this.#records.values()].filter(({ id }) => !store.records.has(id));
    for (const record of absent) if (this.#mayBeEvicted(record)) this.#records.delete(record.id);
    for (const { id, context } of this.machines()) {
      const list = context.chosen?.list ?? (id.startsWith('delivery/') && !this.#isOver(id) && context.landed.list);
      this.sim.require(!list || store.records.has(`list/${list}`), `the list of checks of ${id} was evicted`);
    }
    const [loaded, durable] = [store.records, this.#records].map((records) =>
      [...records.values()].map(({ id, seq }) => `${id}@${seq}`).sort(),
    );
    this.sim.require(loaded.join() === durable.join(), `the store loaded ${loaded}, and the disk had ${durable}`);
    this.sim.require(store.losses.length === 0, 'the store reported damage where there was none');
  }

  effectBegins(name, key) {
    // The task's issue makes these calls in its delivery's name.
    if (/^(survey|withdraw)$/.test(name) && key.endsWith('.0')) {
      const issue = this.machine(`issue/${ownerOf(key)}/issue`);
      return this.sim.require(issue?.path === 'obeying', `${name} ${key} began before its issue called for it`);
    }
    this.#isStale = false;
    for (const { children } of this.#records.values()) {
      for (const child in children) if (children[child].snapshot.input?.key === key) return;
    }
    this.sim.fail(`${name} ${key} began before a durable snapshot called for it`);
  }

  submissionsOf(task) {
    return this.#submissions.filter((id) => id === `task/${task}`).length;
  }

  requireHeard(by, task) {
    this.sim.require(this.#heard.has(`${by} ${task}`), `${by} was acknowledged for ${task}, and is not on disk`);
  }
}
