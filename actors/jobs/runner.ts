import { mkdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import type { Halt } from '../../machines/values.js';
import { namesIn, replaceJson, replaceJsonDurably } from '../files.js';
import { pathOfKey, slugOf } from '../names.js';
import { type Job, type JobEnd, jobEnd, jobFiles, readAbout, readClaim, readEnd, readStop } from './folder.js';
import { endProcesses, isAlive, jobProcesses } from './processes.js';
import { SupervisorLink } from './supervisor/link.js';

/** `isForPerson`: someone will work there by hand, on this machine. */
export type Preparation = InputOf<'prepare'> & { isForPerson?: boolean };

export interface JobRunner {
  folderOf(key: string): string;
  hasStarted(key: string): boolean;
  /** Starts the job, or attaches to it if it was ever started, and waits for its end. */
  run(job: Job): Promise<JobEnd>;
  /** Ends the job and its parts, or prevents them from starting. Resolves once they are gone. */
  stop(key: string, halt: Halt): Promise<void>;
  stopTask(task: string, halt: Halt): Promise<void>;
  /** From now on, every job that is run or attached to is stopped. */
  stopAll(halt: Halt): void;
  /** Stops waiting for running jobs, without ending them. */
  close(): void;
  /** New jobs that are `portable` go to other machines. */
  readonly isRemote?: boolean;
  /** Replaces the engine's own preparation of a workspace, which runs `setup` on this machine. */
  prepare?(request: Preparation): Promise<OutputOf<'prepare'>>;
}

export class LocalRunner implements JobRunner {
  #link: SupervisorLink | undefined;
  #halt: Halt | undefined;
  readonly #attached = new Set<string>();
  readonly #closed = new AbortController();
  protected readonly closed = this.#closed.signal;

  constructor(
    protected readonly root: string,
    private readonly always: Pick<Job, 'isTethered'> = {},
  ) {}

  folderOf(key: string): string {
    return join(this.root, pathOfKey(key));
  }

  hasStarted(key: string): boolean {
    return this.isTaken(this.folderOf(key));
  }

  protected isTaken(folder: string): boolean {
    return readClaim(folder) !== undefined;
  }

  async run(job: Job): Promise<JobEnd> {
    const folder = this.folderOf(job.key);
    this.#attached.add(folder);
    try {
      if (this.#halt) this.#askToStop(folder, this.#halt);
      if (this.isTaken(folder)) return await this.awaitEnd(folder, jobEnd('lost'));
      const halt = readStop(folder);
      if (halt) return jobEnd('stopped', { halt });

      this.closed.throwIfAborted();
      return await this.start({ ...job, ...this.always }, folder);
    } finally {
      this.#attached.delete(folder);
    }
  }

  protected async start({ portable: _, ...job }: Job, folder: string): Promise<JobEnd> {
    if (!this.#link?.isOpen) this.#link = new SupervisorLink();
    const { error } = await this.#link.order({ job, folder });
    this.closed.throwIfAborted();
    const fault = jobEnd('fault', { detail: error });
    return readClaim(folder) ? this.awaitEnd(folder, error ? fault : jobEnd('lost')) : fault;
  }

  /** If the supervisor is gone, ends the job's remaining processes and records `otherwise`. */
  protected async awaitEnd(folder: string, otherwise: JobEnd): Promise<JobEnd> {
    for (;;) {
      const claim = readClaim(folder);
      // Read the end last, because a supervisor records the end and then exits.
      const isSupervised = claim !== undefined && isAlive(claim);
      const end = readEnd(folder);
      if (end) return end;
      if (!isSupervised) {
        if (claim) await endProcesses(jobProcesses(claim.mark, readAbout(folder)?.leader));
        await replaceJsonDurably(jobFiles(folder).end, otherwise);
        return otherwise;
      }
      await sleep(100, undefined, { signal: this.closed });
    }
  }

  #askToStop(folder: string, halt: Halt): void {
    if (readStop(folder) || readEnd(folder)) return;
    mkdirSync(dirname(folder), { recursive: true });
    replaceJson(jobFiles(folder).stop, halt);
  }

  async #stopEach(parent: string, halt: Halt, isMeant: (name: string) => boolean): Promise<void> {
    const folders = namesIn(parent)
      .filter(isMeant)
      .map((name) => join(parent, name))
      .filter((folder) => this.isTaken(folder) && !readEnd(folder));
    for (const folder of folders) this.#askToStop(folder, halt);
    await Promise.all(folders.map((folder) => this.awaitEnd(folder, jobEnd('stopped', { halt }))));
  }

  stop(key: string, halt: Halt): Promise<void> {
    const folder = this.folderOf(key);
    this.#askToStop(folder, halt);
    return this.#stopEach(dirname(folder), halt, (name) => name.split('+')[0] === basename(folder));
  }

  stopTask(task: string, halt: Halt): Promise<void> {
    return this.#stopEach(join(this.root, slugOf(task)), halt, () => true);
  }

  stopAll(halt: Halt): void {
    this.#halt = halt;
    for (const folder of this.#attached) this.#askToStop(folder, halt);
  }

  close(): void {
    this.#closed.abort();
    this.#link?.close();
  }
}
