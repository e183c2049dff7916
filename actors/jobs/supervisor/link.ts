import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { jsonLine } from '../json-line.js';
import type { Order, Reply } from './supervisor.js';

const program = fileURLToPath(new URL('./supervisor.js', import.meta.url));

/** Starts a supervisor process and sends it jobs. */
export class SupervisorLink {
  isOpen = true;
  readonly #waiting = new Map<string, (reply: Reply) => void>();
  // If we are a job ourselves, the supervisor keeps that job's mark, and so ends with it.
  readonly #process = execa(process.execPath, ['--max-semi-space-size=1', program], {
    cwd: '/',
    env: { PATH: process.env.PATH, ASHORE_JOB: process.env.ASHORE_JOB },
    extendEnv: false,
    detached: true,
    cleanup: false,
    buffer: false,
    reject: false,
    stderr: 'ignore',
  });

  constructor() {
    this.#process.stdin.on('error', () => {});
    createInterface({ input: this.#process.stdout }).on('line', (line) => {
      const reply: Reply = JSON.parse(line);
      this.#waiting.get(reply.key)?.(reply);
      this.#waiting.delete(reply.key);
    });
    void this.#process.then(() => {
      if (!this.isOpen) return;
      this.isOpen = false;
      for (const [key, resolve] of this.#waiting) resolve({ key, error: 'the process that supervises jobs was ended' });
    });
  }

  order(order: Order): Promise<Reply> {
    return new Promise((resolve) => {
      this.#waiting.set(order.job.key, resolve);
      this.#process.stdin.write(`${jsonLine(order)}\t\n`);
    });
  }

  /** Disconnects from the supervisor. Its jobs continue. */
  close(): void {
    this.isOpen = false;
    for (const [key, resolve] of this.#waiting) resolve({ key });
    this.#process.stdin.end();
    this.#process.stdout.destroy();
    this.#process.unref();
  }
}
