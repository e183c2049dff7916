import { randomUUID } from 'node:crypto';
import { digest } from '../../actors/names.js';
import { runUserCommand } from '../../actors/user-command.js';
import { is } from '../../machines/tags.js';
import type { StoredRecord } from '../../persistence/record.js';
import { type Notice, recordIds } from '../format.js';
import { eventOf, type RunEvent } from '../read/events.js';
import type { View } from '../read/model.js';
import { isSetAside, needsPerson, type Status, statusOf } from '../read/status.js';
import type { RunConfig } from '../runtime/run-config.js';
import type { OpenEngine } from './open.js';

/** These waits are the same for every task, so each gets one notice. */
const shared = ['budget', 'checkout', 'manual'];

const mayNeedPerson = ['blocked', 'needsPerson', 'heldUp', 'backingOff', 'checkedOut', 'obstructed', 'atRest'] as const;

/** What the run needs a person for, by the id of its notice, and the tasks that have such a need. */
function needsOf({ name, tasks, waves, outages = [] }: Status) {
  const needs = new Map<string, object>();
  const needy = new Set<string | null>();
  for (const task of [...tasks, ...waves]) {
    const need = task.reason ?? (needsPerson(task) ? task.waiting : undefined);
    // The source retries a task whose words it has changed.
    if (!need || need.kind === 'cancelled' || isSetAside(task) || (task.source && need.kind === 'inputs-changed'))
      continue;
    const { kind, message, remedy } = need;
    const id = recordIds.notice + digest(shared.includes(kind) ? message : [task.id, kind, task.attempts, message]);
    const event = task.reason ? 'blocked' : 'waiting';
    needy.add(task.id);
    if (!needs.has(id)) needs.set(id, { event, run: name, task: task.id, kind, message, remedy });
  }
  for (const { message, remedy } of outages.filter(({ kind }) => kind === 'login'))
    needs.set(`${recordIds.notice}login`, { event: 'waiting', run: name, task: null, kind: 'manual', message, remedy });
  return { needs, needy };
}

/** Runs the plan's `notify` command, one call at a time. A slow call holds up nothing but the engine's exit. */
export class Notifier {
  /** The last failure, for the run's warnings. */
  failure: string | undefined;
  #queue = Promise.resolve();
  #engine: OpenEngine | undefined;
  #needy = new Set<string | null>();
  #notices = new Map<string, Notice>();
  /** By key, whether the command has accepted the notice. A notice that it refused is tried again at the next start. */
  readonly #tried = new Map<string, boolean>();

  constructor(
    private readonly config: RunConfig,
    private readonly cwd: string,
  ) {}

  async #run(body: object): Promise<boolean> {
    const { notify } = this.config.plan;
    if (notify === undefined) return false;
    const { failure } = await runUserCommand(notify, { cwd: this.cwd, input: body });
    if (failure) this.failure = `The "notify" command ${failure}`;
    return !failure;
  }

  #store(id: string, notice: Notice | null): void {
    if (!this.#engine || this.#engine.lifecycle.is('ended')) return;
    if (notice) this.#notices.set(id, notice);
    else this.#notices.delete(id);
    this.#engine.records.put('notice', id.slice(recordIds.notice.length), notice);
  }

  #send(notice: Notice): void {
    const { id, body } = notice;
    const markSent = () => {
      if (this.#tried.get(body.key) && this.#notices.get(id)?.body.key === body.key)
        this.#store(id, { ...notice, isSent: true });
    };
    if (notice.isSent) return;
    // The engine that sent the notice may have been reloaded before it could store that.
    markSent();
    if (this.#tried.has(body.key)) return;
    this.#tried.set(body.key, false);
    this.#queue = this.#queue.then(async () => {
      this.#tried.set(body.key, await this.#run(body));
      markSent();
    });
  }

  #storeNeeds(engine: OpenEngine): void {
    const { needs, needy } = needsOf(statusOf(engine.view(), this.config.plan, { isLive: true }));
    this.#needy = needy;
    for (const id of this.#notices.keys()) if (!needs.has(id)) this.#store(id, null);
    for (const [id, need] of needs)
      if (!this.#notices.has(id)) this.#store(id, { id, body: { ...need, key: randomUUID() }, isSent: false });
  }

  /** Begins to follow an engine, and sends whatever an earlier one left unsent. */
  follow(engine: OpenEngine): void {
    this.#engine = this.config.plan.notify === undefined ? undefined : engine;
    if (!this.#engine) return;
    const stored = engine.records.all('notice');
    this.#notices = new Map(stored.map((notice) => [notice.id, notice]));
    this.#storeNeeds(engine);
    for (const notice of stored) if (this.#notices.has(notice.id)) this.#send(notice);
  }

  /** An empty batch means that the plan has changed. */
  hear(batch: StoredRecord[], engine: OpenEngine): void {
    if (engine !== this.#engine) return;
    for (const { id, data } of batch) if (data && id.startsWith(recordIds.notice)) this.#send(data as Notice);
    const events = batch.flatMap((record) => eventOf(record) ?? []);
    const mayChangeNeeds = (event: RunEvent) => is(event, ...mayNeedPerson) || this.#needy.has(event.task);
    const hasOutage = batch.some(({ id }) => id.startsWith(recordIds.outage));
    if (batch.length === 0 || hasOutage || events.some(mayChangeNeeds)) this.#storeNeeds(engine);
  }

  /** Waits for the notices under way, while the engine can still store that they were sent. */
  async settle(engine: OpenEngine): Promise<void> {
    while (this.#engine && engine.store.isDirty()) await engine.store.flushed();
    await this.#queue;
  }

  /** Every `run` sends this notice, so it is not stored. Its key stays the same until a task or a wave moves. */
  async end(view: View, status: Status, refusal?: { message: string; remedy: string }): Promise<void> {
    const { name, branch, state, usage, tasks, reason } = status;
    const landed = tasks.filter((task) => task.state === 'landed').length;
    const { message = `${name} is ${state}: ${landed} of ${tasks.length} landed`, remedy } = refusal ?? reason ?? {};
    const movedAt = [...view.tasks.values(), ...view.waves.values()].reduce((last, { at }) => Math.max(last, at), 0);
    const key = digest([this.cwd, name, state, message, movedAt]);
    await this.#queue;
    await this.#run({ event: 'ended', run: name, branch, state, usage, message, remedy, key });
  }
}
