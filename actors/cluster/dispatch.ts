import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readOwnJson, replaceJson, replaceJsonDurably, sync } from '../files.js';
import { type Host, type Job, type JobAbout, jobFiles, type Portable, type Whereabouts } from '../jobs/folder.js';
import { pathOfKey } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import { termsOf } from '../workspaces/jobs/terms.js';
import { type Membership, remoteRefsOf } from './membership.js';
import { type Order, orderFile, protocolVersion, queueOf, type Recipe, type Ticket } from './protocol.js';
import { pack } from './transfer-commit.js';

/** The coordinator's record of a job. It is on disk before the job is submitted to Temporal. */
export interface Dispatch extends Pick<Portable, 'workspace' | 'work' | 'label' | 'bringsChanges'> {
  server: Pick<Membership, 'temporal' | 'namespace'>;
  workflowId: string;
  ticket: Ticket;
  /** Temporal accepted the job. If the server does not know it later, the server has lost it. */
  isSubmitted?: boolean;
}

/** A server may allow a workflow's id no more than 255 bytes. */
const longestKey = 200;

export const readDispatch = (folder: string) => readOwnJson<Dispatch>(jobFiles(folder).dispatch);

function recipeOf({ plan: { setup, copy, link, generated, timeout, sandbox, services }, git }: RepoContext): Recipe {
  // A worker has no checkout with a .worktreeinclude, so it copies everything in its `--files` folder.
  const included = existsSync(join(git.repository.root, '.worktreeinclude')) ? ['*'] : [];
  return { setup, copy: copy ?? included, link, generated, timeout, sandbox, services };
}

/** Finds the diffs and logs of other jobs whose paths appear in these texts. */
function filesMentionedIn(texts: string[], root: string): Record<string, string> {
  const paths = texts
    .flatMap((text) => text.split(`${root}/`).slice(1))
    .flatMap((rest) => /^[a-z0-9-]+\/\d[\w.+-]*\/(output\.log|\w+\.diff)/.exec(rest)?.[0] ?? [])
    .map((path) => join(root, path));
  const there = [...new Set(paths)].filter((path) => existsSync(path));
  return Object.fromEntries(there.map((path, index) => [`${index + 1}-${basename(path)}`, path]));
}

/** Builds the job's transfer commit. `pinnedTo` is the only worker that can run the job. */
export async function packJob(
  ctx: RepoContext,
  membership: Membership,
  { key, command, timeout, idle, watch }: Job,
  portable: Portable,
  pinnedTo: Host | undefined,
): Promise<Dispatch> {
  const folder = ctx.jobs.folderOf(key);
  const { prompt, sequel, packet } = jobFiles(folder);
  const inputs = [prompt, sequel, packet].filter((path) => existsSync(path));
  const texts = inputs.map((path) => readFileSync(path, 'utf8'));
  const mentions = filesMentionedIn(texts, dirname(dirname(folder)));
  const recipe = recipeOf(ctx);
  const { id: run, seal, remote, heartbeat, temporal, namespace } = membership;
  const order: Order = {
    ...portable,
    key,
    command,
    timeout,
    idle,
    watch,
    run,
    recipe,
    terms: portable.terms ?? termsOf(ctx, key, portable.owner),
    seal,
    mentions,
    follows: pinnedTo?.visit,
  };
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, orderFile), JSON.stringify(order));
  const own = [...inputs, join(folder, orderFile)].map((path) => [basename(path), path]);

  const { workspace, work, label, bringsChanges } = portable;
  const ticket: Ticket = {
    version: protocolVersion,
    remote,
    refs: `${remoteRefsOf(membership)}/${pathOfKey(key)}`,
    order: await pack(ctx.git, { ...Object.fromEntries(own), ...mentions }, work.commit),
    queue: pinnedTo?.queue ?? queueOf(label),
    isPinned: pinnedTo !== undefined,
    // The merge queue may be waiting for a check.
    isUrgent: portable.list !== undefined,
    heartbeat,
    // The worker enforces the job's own limits. This limit catches a hung worker that still sends heartbeats.
    longest: Math.ceil(timeout + 2 * recipe.setup.length * recipe.timeout) + 3600,
  };
  return {
    server: { temporal, namespace },
    workflowId: `ashore/${run}/${Buffer.byteLength(key) > longestKey ? pathOfKey(key) : key}`,
    ticket,
    workspace,
    work,
    label,
    bringsChanges,
  };
}

/** Once this is written, the job counts as started. */
export async function recordDispatch(folder: string, command: string, dispatch: Dispatch): Promise<void> {
  const files = jobFiles(folder);
  writeFileSync(files.log, '');
  replaceJson(files.whereabouts, {} satisfies Whereabouts);
  replaceJson(files.about, { command } satisfies JobAbout);
  await replaceJsonDurably(files.dispatch, dispatch);
  await Promise.all([dirname(folder), dirname(dirname(folder))].map(sync));
}
