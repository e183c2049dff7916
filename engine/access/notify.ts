import { execa } from 'execa';
import { childEnvironment } from '../../actors/environment.js';
import type { RunEvent } from '../read/events.js';
import { needsPerson, type Status } from '../read/status.js';

const timeout = 60_000;

/** Waits that are the same for every task, and so are told once. */
const shared = ['budget', 'checkout', 'manual'];

/** Runs the plan's `notify` command, one call at a time. It can hold up nothing but the engine's exit. */
export class Notifier {
  /** The last failure, for the run's warnings. */
  failure: string | undefined;
  #queue = Promise.resolve();
  readonly #told = new Set<string>();

  constructor(
    private readonly command: string,
    private readonly cwd: string,
  ) {}

  #send(event: object): void {
    this.#queue = this.#queue.then(async () => {
      const options = {
        cwd: this.cwd,
        env: childEnvironment(),
        extendEnv: false,
        input: `${JSON.stringify(event)}\n`,
        timeout,
      };
      // With no pipes to hold open, a child that the command leaves behind cannot make it hang.
      const { failed, exitCode, timedOut } = await execa('sh', ['-c', this.command], {
        ...options,
        stdout: 'ignore',
        stderr: 'ignore',
        reject: false,
      });
      if (failed && exitCode !== 0)
        this.failure = `The "notify" command ${timedOut ? 'did not end within a minute' : `failed (exit ${exitCode})`}.`;
    });
  }

  /** Tells of each task that these events have brought to need a person. */
  consider(events: RunEvent[], status: () => Status): void {
    const ids = new Set(
      events.filter(({ path }) => /blocked|waiting|approving|checkedOut|heldUp/.test(path)).map(({ task }) => task),
    );
    if (ids.size === 0) return;
    const { name, tasks, waves } = status();
    for (const task of [...tasks, ...waves].filter(({ id }) => ids.has(id))) {
      const need = task.reason ?? (needsPerson(task) ? task.waiting : undefined);
      if (!need || need.kind === 'cancelled') continue;
      const once = shared.includes(need.kind)
        ? need.message
        : `${task.id} ${need.kind} ${task.attempts} ${need.message}`;
      if (this.#told.has(once)) continue;
      this.#told.add(once);
      this.#send({
        event: task.reason ? 'blocked' : 'waiting',
        run: name,
        task: task.id,
        kind: need.kind,
        message: need.message,
        remedy: need.remedy,
      });
    }
  }

  end(
    { name, branch, state, usage, tasks, reason }: Status,
    refusal?: { message: string; remedy: string },
  ): Promise<void> {
    const landed = tasks.filter((task) => task.state === 'landed').length;
    const { message = `${name} is ${state}: ${landed} of ${tasks.length} landed`, remedy } = refusal ?? reason ?? {};
    this.#send({ event: 'ended', run: name, branch, state, usage, message, remedy });
    return this.#queue;
  }
}
