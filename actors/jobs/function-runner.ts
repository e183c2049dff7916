import type { Halt } from '../../machines/values.js';
import { isFunctionCommand, type NamedFunction } from '../../plan/functions.js';
import { call } from './call-function.js';
import { type Job, type JobEnd, readClaim, readStop } from './folder.js';
import { MissingFunction } from './missing-function.js';
import { type JobRunner, LocalRunner } from './runner.js';

/**
 * Runs function jobs in this process, and passes other jobs to `rest`. A function job has a normal job folder, with
 * this process as its supervisor, so attaching, stopping and detecting its loss work as usual.
 */
export class FunctionRunner extends LocalRunner {
  #isOver = false;

  constructor(
    root: string,
    private readonly functions: ReadonlyMap<string, NamedFunction>,
    private readonly rest?: JobRunner,
  ) {
    super(root);
  }

  override folderOf(key: string): string {
    return this.rest?.folderOf(key) ?? super.folderOf(key);
  }

  override hasStarted(key: string): boolean {
    return super.hasStarted(key) || this.rest?.hasStarted(key) === true;
  }

  override async run(job: Job): Promise<JobEnd> {
    if (!isFunctionCommand(job.command)) return this.rest ? this.rest.run(job) : super.run(job);
    const folder = this.folderOf(job.key);
    if (readClaim(folder) || readStop(folder) || this.#isOver) return super.run(job);
    const named = this.functions.get(job.command);
    if (!named) throw new MissingFunction(job.command);
    // Also attach to the job, so that a stop reaches it and `close` stops waiting for it.
    return Promise.race([call(named, job, folder), super.run(job)]);
  }

  override async stop(key: string, halt: Halt): Promise<void> {
    await Promise.all([super.stop(key, halt), this.rest?.stop(key, halt)]);
  }

  override async stopTask(task: string, halt: Halt): Promise<void> {
    await Promise.all([super.stopTask(task, halt), this.rest?.stopTask(task, halt)]);
  }

  override stopAll(halt: Halt): void {
    this.#isOver = true;
    super.stopAll(halt);
    this.rest?.stopAll(halt);
  }

  override close(): void {
    this.#isOver = true;
    super.close();
    this.rest?.close();
  }
}
