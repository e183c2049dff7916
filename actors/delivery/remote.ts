import pLimit from 'p-limit';
import type { Base } from '../../machines/delivery/context.js';
import { outageKinds } from '../../machines/values.js';
import { Refusal } from '../../plan/refusal.js';
import { shellWord } from '../../plan/shell.js';
import type { Forge, Rights } from '../forge/forge.js';
import { Outage } from '../forge/outage.js';
import { refsOf, resolveAll, startAt } from '../git/commits.js';
import { Git } from '../git/git.js';
import { waitForTables } from '../git/reftable.js';
import type { RepoContext } from '../repo-context.js';
import { baseOf, remotesOf } from './base.js';

/** Where pull requests go. */
export interface Remote {
  ctx: RepoContext;
  name: string;
  /** The remote that gets the branches: the plan's `forge.fork`, or else the same one. */
  pushTo: string;
  forge: Forge;
  /** The base branch there. */
  base: string;
}

const timeout = 15 * 60_000;

/** Two fetches would contend for the base's ref, and the older one might win. */
const oneFetch = pLimit(1);

export const baseNameOf = ({ name, base }: Remote) => `${name}/${base}`;

/** The base as it was last fetched. The user's own remote-tracking refs are not fetched into. */
export const upstreamRef = ({ plan }: RepoContext) => `${refsOf(plan.name)}/upstream`;

/** The remote that the base tracks, else origin, else the only one. */
export async function remoteOf(ctx: RepoContext, { branch, remote }: Base): Promise<Remote> {
  const setting = (key: string) => ctx.git.text(['config', '--default=', '--get', key]);
  const [known, tracked] = await Promise.all([remotesOf(ctx), remote ?? setting(`branch.${branch}.remote`)]);
  const name = [tracked, 'origin', known.length === 1 && known[0]].find((each) => each && known.includes(each));
  if (!name) {
    throw new Refusal(
      'environment',
      `There is no remote to push to: ${branch} tracks none, and none is named origin.`,
      'Add it: git remote add origin <url>',
    );
  }
  const { fork: pushTo = name, url: address } = ctx.plan.forge ?? {};
  if (!known.includes(pushTo)) {
    const message = `"forge.fork" names the remote ${pushTo}, and there is none of that name.`;
    throw new Refusal('environment', message, `Add it: git remote add ${shellWord(pushTo)} <url>`);
  }
  const urlOf = async (each: string) => (await setting(`remote.${each}.url`)).replace(/^(https?:\/\/)[^/]*@/, '$1');
  const target = {
    name,
    url: await urlOf(name),
    address,
    fork: pushTo === name ? undefined : { name: pushTo, url: await urlOf(pushTo) },
    base: branch,
    baseRef: upstreamRef(ctx),
    git: ctx.git,
    isOnlyRepo: ctx.allRepos.length === 0,
  };
  return { ctx, name, pushTo, base: branch, forge: await ctx.forgeAt(target) };
}

/** What git and ssh say when the cause may pass. */
const outages = {
  'rate-limit': /error: 429|rate limit/i,
  login:
    /Authentication failed|could not read (Username|Password)|Permission denied \(|Invalid username or|error: 401/i,
  network:
    /resolve host|Failed to connect|Couldn't connect|Connection (refused|reset|closed|timed out)|unreachable|No route to|timed out|Empty reply|hung up unexpectedly|early EOF|RPC failed|error: 50[0234]/i,
} as const;

/** The error for what git has said when it failed to reach a remote. It is an `Outage` if the cause may pass. */
export function refusalOfRemote(said: string, message: string, remedy: string): Refusal {
  const kind = outageKinds.findLast((each) => outages[each].test(said));
  return kind ? new Outage(kind, message, remedy) : new Refusal('environment', message, remedy);
}

/** A push must run the user's hooks, such as LFS's. The process is marked, so that the next engine can end it. */
async function reach({ ctx, name }: Pick<Remote, 'ctx' | 'name'>, what: string, args: string[]): Promise<string> {
  const { markEnv: env, repository } = ctx.git;
  const settings = ['-c', 'maintenance.auto=false', ...waitForTables];
  const { stdout, failure } = await Git.asUser(repository.root, [...settings, ...args], { env, timeout });
  if (!failure) return stdout;
  const said = failure
    .replace(/^hint:.*\n?/gm, '')
    .trim()
    .slice(0, 1000);
  const remedy = `See that ${name} can be reached, and that you may do this.`;
  throw refusalOfRemote(said, `Could not ${what} ${name}: ${said}`, remedy);
}

async function listAt(ctx: RepoContext, name: string, wanted: string[]) {
  const refs = wanted.map((each) => `refs/heads/${each}`);
  // Git matches patterns here. Only --heads keeps the forge from sending a ref for every pull request that it ever had.
  const listing = await reach({ ctx, name }, 'fetch from', ['ls-remote', '--heads', '--', name, ...refs]);
  return [...listing.matchAll(/^(\S+)\trefs\/heads\/(.+)$/gm)].flatMap(([, commit = '', branch = '']) =>
    wanted.includes(branch) ? [[branch, commit] as const] : [],
  );
}

/** The commits of the base and of these branches of ashore's, without fetching them. */
export async function listBranches(remote: Remote, branches: string[] = []): Promise<Map<string, string>> {
  const { ctx, name, pushTo, base } = remote;
  const isForked = pushTo !== name && branches.length > 0;
  const found = new Map([
    ...(isForked ? await listAt(ctx, pushTo, branches) : []),
    ...(await listAt(ctx, name, isForked ? [base] : [base, ...branches])),
  ]);
  if (found.has(base)) return found;
  const remedy = `Push it first: git push ${name} ${base}`;
  throw new Refusal('environment', `The remote ${name} has no branch ${base}.`, remedy);
}

async function fetch(remote: Pick<Remote, 'ctx' | 'name'>, refspecs: string[]): Promise<void> {
  const only = ['--no-tags', '--no-prune', '--no-recurse-submodules', '--no-write-fetch-head', '--refmap='];
  await reach(remote, 'fetch from', ['fetch', '--quiet', ...only, '--', remote.name, ...refspecs]);
}

export const fetchInto = (remote: Pick<Remote, 'ctx' | 'name'>, branch: string, ref: string) =>
  oneFetch(() => fetch(remote, [`+refs/heads/${branch}:${ref}`]));

const fetchedRef = ({ plan }: RepoContext, branch: string) => `${refsOf(plan.name)}/fetched/${branch}`;

/** Fetches the base, and the branch and its parent in a stack if the remote has them. */
export function fetchBranch(remote: Remote, branch?: string, parent?: string) {
  const { ctx } = remote;
  return oneFetch(async () => {
    const found = await listBranches(remote, [branch ?? [], parent ?? []].flat());
    const refOf = (name: string) => (name === remote.base ? upstreamRef(ctx) : fetchedRef(ctx, name));
    const had = await resolveAll(ctx.git, [...found.keys()].map(refOf));
    const changed = [...found].flatMap(([name, commit], index) => (had[index] === commit ? [] : name));
    const homeOf = (name: string) => (name === remote.base ? remote.name : remote.pushTo);
    for (const name of new Set(changed.map(homeOf))) {
      const own = changed.filter((each) => homeOf(each) === name);
      await fetch(
        { ctx, name },
        own.map((each) => `+refs/heads/${each}:${refOf(each)}`),
      );
    }
    const tipOf = (name?: string) =>
      name !== undefined && found.has(name) ? startAt(ctx.git, refOf(name)) : undefined;
    const [base, head, beneath] = await Promise.all([remote.base, branch, parent].map(tipOf));
    if (!base) throw new Error(`${baseNameOf(remote)} was fetched, and is not there`);
    return { base, head, beneath };
  });
}

/** Fetches the last commit of a pull request, whose branch may be gone. */
export const fetchPull = (remote: Remote, number: number) =>
  oneFetch(() => fetch(remote, [`+refs/pull/${number}/head:${fetchedRef(remote.ctx, `@${number}`)}`]));

/**
 * The remote refuses a push that would drop a commit, unless the branch is still at `replaced`, which must be ours. An
 * empty `commit` deletes the branch.
 */
export async function push(remote: Remote, commit: string, branch: string, replaced?: string): Promise<void> {
  const { ctx, pushTo: name } = remote;
  await reach({ ctx, name }, commit ? `push ${branch} to` : `delete ${branch} from`, [
    'push',
    '--quiet',
    '--no-follow-tags',
    ...(replaced ? [`--force-with-lease=refs/heads/${branch}:${replaced}`] : []),
    '--',
    name,
    `${commit}:refs/heads/${branch}`,
  ]);
}

/** Refuses, before anything is pushed, what would fail half-way. */
export async function requireAccess(remote: Remote, rights: Rights = { pushes: true }): Promise<void> {
  await remote.forge.requireAccess(rights);
  await listBranches(remote);
}

export const remoteOfBase = async (ctx: RepoContext) => remoteOf(ctx, await baseOf(ctx));
