import { appendFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { present } from '../../machines/present.js';
import { spendingIn } from '../agents/spending.js';
import { replaceJson, sync } from '../files.js';
import { type JobAbout, type JobEnd, jobFiles, readStop, readWhereabouts, type Whereabouts } from '../jobs/folder.js';
import type { RepoContext } from '../repo-context.js';
import { checkOut } from '../workspaces/checkout.js';
import { findWorktree } from '../workspaces/register.js';
import type { Dispatch } from './dispatch.js';
import { type Outcome, outcomeFile, type Progress } from './protocol.js';
import { unpack } from './transfer-commit.js';

/** Keeps a job's folder and worktree on the coordinator as if the job had run there. */
export class Mirror {
  readonly #files: ReturnType<typeof jobFiles>;
  #known: Whereabouts;

  constructor(private readonly folder: string) {
    this.#files = jobFiles(folder);
    this.#known = readWhereabouts(folder) ?? {};
  }

  update(news: Whereabouts): void {
    const known = { ...this.#known, ...news };
    if (JSON.stringify(known) !== JSON.stringify(this.#known)) replaceJson(this.#files.whereabouts, known);
    this.#known = known;
  }

  /** Appends the new part of `tail` to the log. `bytes` is the size of the attempt's whole output. */
  #extend(attempt: number, tail: Buffer, bytes: number): Whereabouts['heard'] {
    const news = bytes - (this.#known.heard?.bytes ?? 0);
    const append = (data: string | Buffer) => appendFileSync(this.#files.log, data);
    if (news > tail.length) append(`\n[ashore: ${news - tail.length} bytes of output come when it has ended]\n`);
    if (news > 0) append(tail.subarray(-news));
    return { attempt, bytes };
  }

  /** If a new attempt has begun, discards the previous attempt's state except for its spending. */
  #switchAttempt(attempt: number): void {
    const { heard, forfeits = [] } = this.#known;
    if (heard === undefined || heard.attempt === attempt) return;
    const { usd, tokens, soFar, isEstimate } = spendingIn(this.folder);
    appendFileSync(this.#files.log, '\n[ashore: its worker was lost, and it has begun again]\n');
    this.update({ heard: { attempt, bytes: 0 }, forfeits: [...forfeits, { usd, tokens, soFar, isEstimate }] });
    for (const path of [this.#files.transcript, this.#files.result]) rmSync(path, { force: true });
  }

  applyProgress(worker: string, { attempt, note, tail, bytes, transcript, usage }: Progress): void {
    const { transcript: transcriptFile, result } = this.#files;
    this.#switchAttempt(attempt);
    if (transcript) replaceJson(transcriptFile, transcript);
    if (usage) replaceJson(result, { usage });
    this.update({ worker, note, heard: this.#extend(attempt, Buffer.from(tail, 'base64'), bytes) });
  }

  /** Applies the fetched transfer commit. Safe to repeat until the job's end is recorded. */
  async accept(ctx: RepoContext, dispatch: Dispatch, transferCommit: string): Promise<JobEnd> {
    const { log, result, events, transcript, about } = this.#files;
    const outputs = [log, result, events, transcript];
    const found = await unpack(ctx.git, transferCommit, [outcomeFile, ...outputs.map((path) => basename(path))]);
    const { end, attempt, command, warnings }: Outcome = JSON.parse(present(found.get(outcomeFile)).toString());

    this.#switchAttempt(attempt);
    // Append before replacing the log: a reader that follows it still has the old file open.
    const whole = found.get(basename(log)) ?? Buffer.alloc(0);
    this.update({ worker: end.host?.name, note: undefined, heard: this.#extend(attempt, whole, whole.length) });
    for (const path of outputs) {
      const content = path === log ? whole : found.get(basename(path));
      if (content) {
        writeFileSync(`${path}.new`, content);
        if (path === result) await sync(`${path}.new`);
        renameSync(`${path}.new`, path);
      } else rmSync(path, { force: true });
    }
    if (command !== undefined) replaceJson(about, { command } satisfies JobAbout);
    for (const [subject, message] of Object.entries(warnings)) ctx.warn(`${end.host?.name} ${subject}`, message);

    const worktree = dispatch.bringsChanges && findWorktree(ctx, dispatch.workspace);
    if (worktree) await checkOut(ctx, worktree, await ctx.git.text(['rev-parse', `${transferCommit}^`]));
    const halt = end.halt && (readStop(this.folder) ?? end.halt);
    // Waits are counted from this time, and the worker's clock may be ahead.
    return { ...end, halt, at: Math.min(end.at, Date.now() - end.ms) };
  }
}
