import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import type { OutputOf } from '../../machines/effects.js';
import { present } from '../../machines/present.js';
import { messageOf } from '../../plan/refusal.js';
import { replaceJsonDurably } from '../files.js';
import { withLocks } from '../jobs/claim.js';
import type { Host, Portable } from '../jobs/folder.js';
import { type Job, type JobEnd, jobEnd, jobFiles, readEnd } from '../jobs/folder.js';
import { identify } from '../jobs/processes.js';
import { LocalRunner, type Preparation } from '../jobs/runner.js';
import type { RepoContext } from '../repo-context.js';
import { type Dispatch, packJob, readDispatch, recordDispatch } from './dispatch.js';
import { JobFollower } from './follow-job.js';
import type { Membership } from './membership.js';
import { Preparer } from './prepare.js';
import type { Ticket } from './protocol.js';
import { push } from './remote.js';
import { type Server, serverAt } from './temporal.js';
import { ClusterWarnings } from './warnings.js';

const nameOf = ({ temporal, namespace }: Dispatch['server']) => `${temporal} ${namespace}`;

/**
 * Runs jobs on a cluster's workers. A job's folder records where it started, and the runner reattaches there, so a run
 * can join or leave a cluster while jobs are running.
 */
export class ClusterRunner extends LocalRunner {
  readonly isRemote: boolean;
  readonly #followed = new Map<string, Promise<JobEnd>>();
  readonly #warnings = new ClusterWarnings((about, message) => this.ctx().warn(about, message));
  /** Deleted with the next push. A remote lists all its refs on every push, so they must not pile up. */
  readonly #obsoleteRefs: string[] = [];
  readonly #servers = new Map<string, Promise<Server>>();
  #ownPreparer: Preparer | undefined;

  constructor(
    root: string,
    private readonly membership: Membership,
    private readonly ctx: () => RepoContext,
  ) {
    super(root);
    this.isRemote = !membership.hasLeft;
  }

  get #preparer(): Preparer {
    this.#ownPreparer ??= new Preparer(this.ctx(), this.root);
    return this.#ownPreparer;
  }

  prepare(request: Preparation): Promise<OutputOf<'prepare'>> {
    return this.isRemote && !request.isForPerson ? this.#preparer.forWorkers(request) : this.#preparer.here(request);
  }

  protected override isTaken(folder: string): boolean {
    return existsSync(jobFiles(folder).dispatch) || super.isTaken(folder);
  }

  protected override async start(job: Job, folder: string): Promise<JobEnd> {
    const { portable } = job;
    if (!portable) return super.start(job, folder);
    // A lost job costs no attempt, and makes its machine prepare the workspace again.
    if (!this.isRemote) return this.#preparer.isBare(portable.workspace) ? jobEnd('lost') : super.start(job, folder);
    const before = portable.list?.after && this.folderOf(portable.list.after);
    const host = before ? readEnd(before)?.host : undefined;
    if (before && !host) return jobEnd('lost');
    const pinnedTo = before && readDispatch(before)?.label === portable.label ? host : undefined;

    // No supervisor on this machine runs the job, so the engine holds its locks.
    const claim = { ...present(identify(process.pid)), mark: randomUUID() };
    return withLocks(
      job,
      folder,
      claim,
      () => this.closed.aborted,
      () => this.#dispatch(job, portable, folder, pinnedTo),
    );
  }

  async #dispatch(job: Job, portable: Portable, folder: string, pinnedTo: Host | undefined): Promise<JobEnd> {
    const ctx = this.ctx();
    const dispatch = await packJob(ctx, this.membership, job, portable, pinnedTo);
    try {
      await this.#send(dispatch.ticket);
    } catch (error) {
      return jobEnd('fault', { detail: messageOf(error) });
    }
    await recordDispatch(folder, job.command, dispatch);
    return this.awaitEnd(folder, jobEnd('lost'));
  }

  async #send({ remote, order, refs }: Ticket): Promise<void> {
    const { git } = this.ctx();
    const sent = `+${order}:${refs}/order`;
    const deleted = this.#obsoleteRefs.splice(0, 200).map((ref) => `:${ref}`);
    // A ref that cannot be deleted now is left to `clean`, and holds up no job.
    await push(git, remote, [sent, ...deleted]).catch(() => push(git, remote, [sent]));
  }

  protected override async awaitEnd(folder: string, otherwise: JobEnd): Promise<JobEnd> {
    const dispatch = readDispatch(folder);
    if (!dispatch) return super.awaitEnd(folder, otherwise);
    const end = readEnd(folder);
    if (end) return end;
    const followed =
      this.#followed.get(folder) ?? this.#follow(folder, dispatch).finally(() => this.#followed.delete(folder));
    this.#followed.set(folder, followed);
    return followed;
  }

  async #follow(folder: string, dispatch: Dispatch): Promise<JobEnd> {
    const { closed } = this;
    closed.throwIfAborted();
    const where = nameOf(dispatch.server);
    const server = this.#servers.get(where) ?? serverAt('coordinator', dispatch.server);
    this.#servers.set(where, server);
    // If the run has moved to another server, it counts as having left this job's server.
    const membership = { ...this.membership, hasLeft: !this.isRemote || where !== nameOf(this.membership) };
    const obsoleteRefs: string[] = [];
    const jobsFollowed = () => this.#followed.size;
    const coordinator = {
      ctx: this.ctx(),
      server: await server,
      warnings: this.#warnings,
      membership,
      closed,
      obsoleteRefs,
      jobsFollowed,
    };
    const end = await new JobFollower(coordinator, folder, dispatch).end();
    await replaceJsonDurably(jobFiles(folder).end, end);
    this.#obsoleteRefs.push(...obsoleteRefs);
    return end;
  }

  override close(): void {
    super.close();
    for (const server of this.#servers.values()) server.then(({ connection }) => connection.close()).catch(() => {});
  }
}
