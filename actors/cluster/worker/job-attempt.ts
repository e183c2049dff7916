import { randomBytes } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Halt } from '../../../machines/values.js';
import { activityIn } from '../../agents/job-activity.js';
import { hasBillingKey, launchOf } from '../../agents/launch.js';
import { adapters } from '../../agents/programs/index.js';
import { statIfThere } from '../../files.js';
import { updateRefs, workRef } from '../../git/commits.js';
import type { JobEnd } from '../../jobs/folder.js';
import { type Host, jobEnd, jobFiles } from '../../jobs/folder.js';
import { type JobLog, jobsOf } from '../../jobs/logs.js';
import type { RepoContext } from '../../repo-context.js';
import { redact } from '../../secrets/redact.js';
import { checkOut } from '../../workspaces/checkout.js';
import { capture } from '../../workspaces/commit/capture.js';
import { removeFolder } from '../../workspaces/folders.js';
import { launcherFor, place, type Unplaced } from '../../workspaces/jobs/confine.js';
import { runExecutor } from '../../workspaces/jobs/executor.js';
import type { Placement } from '../../workspaces/jobs/situation.js';
import { withServices } from '../../workspaces/jobs/with-services.js';
import { prepare } from '../../workspaces/prepare.js';
import type { Worktree } from '../../workspaces/record.js';
import { locate } from '../../workspaces/record.js';
import { type Order, type Outcome, outcomeFile } from '../protocol.js';
import { pack, unpack } from '../transfer-commit.js';
import { progressIn } from './progress.js';

/**
 * One attempt at a job on a worker, using the same workspace code and runner as a local run. It has its own key, so it
 * shares no folder or untracked file with another attempt or an earlier job.
 */
export class JobAttempt {
  readonly id = randomBytes(6).toString('hex');
  readonly #key = `${this.id}/2`;
  readonly #folder: string;
  #isReady = false;

  constructor(
    private readonly ctx: RepoContext,
    private readonly order: Order,
    private readonly transferCommit: string,
    private readonly workspace: string,
    /** The folder of the conversation that the order resumes, if this worker has that conversation. */
    private readonly resumeDir: string | undefined,
  ) {
    this.#folder = ctx.jobs.folderOf(this.#key);
    mkdirSync(this.#folder, { recursive: true });
  }

  #setups(): JobLog[] {
    return jobsOf(dirname(dirname(this.#folder)), this.id).filter(({ kind }) => kind === 'setup');
  }

  progress(): ReturnType<typeof progressIn> {
    const setup = this.#isReady ? undefined : this.#setups().at(-1);
    const note = setup ? ['setup', activityIn(dirname(setup.log))].filter(Boolean).join(': ') : 'checking out';
    return { ...progressIn(this.#folder), note: this.#isReady ? undefined : note };
  }

  async stop(halt: Halt): Promise<void> {
    await Promise.all([`${this.id}/1`, this.#key].map((key) => this.ctx.jobs.stop(key, halt)));
  }

  /** Returns an end only if the job stops at preparation. */
  async #prepare(): Promise<Pick<Outcome, 'end' | 'command'> | undefined> {
    const { ctx, order, workspace } = this;
    const { work, install, isSetup } = order;
    const from = install === 'base' ? { ...work, commit: work.base, tree: work.baseTree } : work;
    const prepared = await prepare(ctx, { key: `${this.id}/1`, workspace, work: from, resume: install === 'either' });
    if (prepared.kind === 'ready' && !isSetup) return undefined;

    const setups = this.#setups();
    for (const { log } of setups) appendFileSync(jobFiles(this.#folder).log, readFileSync(log));
    if (prepared.kind === 'ready') return { end: jobEnd('exited', { exit: 0 }) };
    const last = setups.at(-1);
    if (prepared.kind === 'interrupted') return { end: last?.end?.halt ? last.end : jobEnd('lost') };
    if (isSetup && last?.end) return { end: last.end, command: last.command };
    return {
      end: jobEnd('fault', { detail: prepared.kind === 'fault' ? prepared.fault.message : prepared.failure.title }),
    };
  }

  /** Writes the input files, with this machine's paths in place of the coordinator's. */
  async #unpack(): Promise<void> {
    const { ctx, order, transferCommit } = this;
    const { prompt, sequel, packet } = jobFiles(this.#folder);
    const texts = [prompt, sequel, packet].map((path) => basename(path));
    const mentions = Object.entries(order.mentions);
    for (const [name, content] of await unpack(ctx.git, transferCommit, [...texts, ...Object.keys(order.mentions)])) {
      const here = (text: string, [file, path]: [string, string]) =>
        text.replaceAll(path, () => join(this.#folder, file));
      const localised = texts.includes(name) ? mentions.reduce(here, content.toString()) : content;
      writeFileSync(join(this.#folder, name), localised);
    }
  }

  async #jobIn(placement: Placement): Promise<Unplaced> {
    const cwd = placement.worktree.path;
    const { order, resumeDir } = this;
    const { command, timeout, idle, watch, call, told } = order;
    const files = jobFiles(this.#folder);
    const channel = existsSync(files.packet) && { ASHORE_PACKET: files.packet, ASHORE_RESULT: files.result };
    const job = { key: this.#key, command, env: { ...told, ...channel }, timeout, idle, watch };
    if (!call) return job;

    const resumesElsewhere = 'program' in call.agent && adapters[call.agent.program].resumesElsewhere;
    const isResumed = resumeDir !== undefined && (resumesElsewhere || resumeDir === cwd);
    const launch = launchOf(
      { ...call, resume: isResumed ? call.resume : undefined },
      cwd,
      this.#folder,
      await launcherFor(this.ctx, placement),
    );
    for (const [path, text] of Object.entries(launch.files ?? {})) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    }
    const stdin = isResumed ? files.sequel : files.prompt;
    return { ...job, command: launch.command, agent: launch.agent, env: { ...job.env, ...launch.env }, stdin };
  }

  async #runIn(worktree: Worktree, continues: boolean): Promise<JobEnd> {
    const { ctx, order } = this;
    const { call, told, list } = order;
    const placement = { worktree, base: order.work.base, terms: order.terms, agent: call?.agent ?? (told && null) };
    const job = await this.#jobIn(placement);
    if (told && order.bringsChanges) return runExecutor(ctx, job, placement);
    const run = async () => ctx.jobs.run(await place(ctx, job, placement));
    const isSuccess = ({ exit }: JobEnd) => exit === 0;
    return list
      ? withServices(ctx, { key: job.key, placement, continues, isSuccess, hasSequel: !list.isLast }, run)
      : run();
  }

  /** `keepsWorkspace`: continue in the workspace as the previous check left it. */
  async run(
    keepsWorkspace: boolean,
    worker: Pick<Host, 'name' | 'queue'>,
  ): Promise<Pick<Outcome, 'end' | 'command'> & { commit: string }> {
    const { ctx, order, workspace } = this;
    const { work } = order;
    const early = keepsWorkspace ? undefined : await this.#prepare();
    const { worktree } = locate(ctx, workspace);
    const host: Host = { ...worker, visit: this.id, cwd: worktree.path, nested: [], hasKey: hasBillingKey(ctx.env) };
    const hasBuild = worktree.installed?.builtFrom !== undefined;
    if (early) return { ...early, end: { ...early.end, host: { ...host, hasBuild } }, commit: work.commit };

    if (keepsWorkspace || order.install === 'base') await checkOut(ctx, worktree, work.commit);
    if (!order.list) await this.#unpack();
    this.#isReady = true;
    const end = await this.#runIn(worktree, keepsWorkspace);
    if (!order.bringsChanges) return { end: { ...end, host }, commit: work.commit };

    const key = `${this.id}/3`;
    const captured = await capture(ctx, { key, workspace, start: work });
    if (captured.kind === 'vanished')
      return { end: { ...end, host, how: 'fault', detail: captured.fault.message }, commit: work.commit };
    const { commit } = await redact(ctx, key, captured.work);
    await updateRefs(ctx.git, [`delete ${workRef(ctx, key)}`]);
    return { end: { ...end, host: { ...host, nested: captured.nested } }, commit };
  }

  pack(outcome: Outcome, commit: string): Promise<string> {
    const { log, result, events, transcript } = jobFiles(this.#folder);
    writeFileSync(join(this.#folder, outcomeFile), JSON.stringify(outcome));
    const paths = [join(this.#folder, outcomeFile), log, result, events, transcript];
    const there = paths.filter((path) => statIfThere(path)?.isFile());
    return pack(this.ctx.git, Object.fromEntries(there.map((path) => [basename(path), path])), commit);
  }

  remove(): Promise<void> {
    return removeFolder(dirname(this.#folder));
  }
}
