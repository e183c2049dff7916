import pLimit from 'p-limit';
import type { Base } from '../../machines/delivery/context.js';
import type { Work } from '../../machines/values.js';
import { Refusal } from '../../plan/refusal.js';
import type { Forge } from '../forge/forge.js';
import { refsOf, resolveAll, startAt } from '../git/commits.js';
import { Git } from '../git/git.js';
import { waitForTables } from '../git/reftable.js';
import type { RepoContext } from '../repo-context.js';
import { baseOf, remotesOf } from './base.js';

/** Where pull requests go. */
export interface Remote {
  ctx: RepoContext;
  name: string;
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
  const url = (await setting(`remote.${name}.url`)).replace(/^(https?:\/\/)[^/]*@/, '$1');
  const target = {
    name,
    url,
    base: branch,
    baseRef: upstreamRef(ctx),
    git: ctx.git,
    isOnlyRepo: ctx.allRepos.length === 0,
  };
  return { ctx, name, base: branch, forge: await ctx.forgeAt(target) };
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
  throw new Refusal(
    'environment',
    `Could not ${what} ${name}: ${said}`,
    `See that ${name} can be reached, and that you may do this.`,
  );
}

/** The commits of the base and of these branches, without fetching them. */
export async function listBranches(remote: Remote, branches: string[] = []): Promise<Map<string, string>> {
  const wanted = [remote.base, ...branches];
  const listing = await reach(remote, 'fetch from', [
    'ls-remote',
    '--',
    remote.name,
    ...wanted.map((each) => `refs/heads/${each}`),
  ]);
  const all = [...listing.matchAll(/^(\S+)\trefs\/heads\/(.+)$/gm)].map(
    ([, commit = '', name = '']) => [name, commit] as const,
  );
  const found = new Map(all.filter(([name]) => wanted.includes(name)));
  if (found.has(remote.base)) return found;
  const remedy = `Push it first: git push ${remote.name} ${remote.base}`;
  throw new Refusal('environment', `The remote ${remote.name} has no branch ${remote.base}.`, remedy);
}

async function fetch(remote: Pick<Remote, 'ctx' | 'name'>, refspecs: string[]): Promise<void> {
  const only = ['--no-tags', '--no-prune', '--no-recurse-submodules', '--no-write-fetch-head', '--refmap='];
  await reach(remote, 'fetch from', ['fetch', '--quiet', ...only, '--', remote.name, ...refspecs]);
}

export const fetchInto = (remote: Pick<Remote, 'ctx' | 'name'>, branch: string, ref: string) =>
  oneFetch(() => fetch(remote, [`+refs/heads/${branch}:${ref}`]));

/** Fetches the base, and the branch if the remote has it. */
export function fetchBranch(remote: Remote, branch?: string): Promise<{ base: Work; head: Work | undefined }> {
  const { ctx } = remote;
  return oneFetch(async () => {
    const found = await listBranches(remote, branch === undefined ? [] : [branch]);
    const headRef = `${refsOf(ctx.plan.name)}/fetched/${branch}`;
    const refOf = (name: string) => (name === remote.base ? upstreamRef(ctx) : headRef);
    const refspecs = [...found.keys()].map((name) => `+refs/heads/${name}:${refOf(name)}`);
    const had = await resolveAll(ctx.git, [...found.keys()].map(refOf));
    if (had.join() !== [...found.values()].join()) await fetch(remote, refspecs);
    const [base, head] = await Promise.all([
      startAt(ctx.git, upstreamRef(ctx)),
      found.size > 1 ? startAt(ctx.git, headRef) : undefined,
    ]);
    if (!base) throw new Error(`${baseNameOf(remote)} was fetched, and is not there`);
    return { base, head };
  });
}

/** The remote refuses a push that would drop a commit, unless the branch is still at `replaced`, which must be ours. */
export async function push(remote: Remote, commit: string, branch: string, replaced?: string): Promise<void> {
  await reach(remote, `push ${branch} to`, [
    'push',
    '--quiet',
    '--no-follow-tags',
    ...(replaced ? [`--force-with-lease=refs/heads/${branch}:${replaced}`] : []),
    '--',
    remote.name,
    `${commit}:refs/heads/${branch}`,
  ]);
}

/** Refuses, before anything is pushed, what would fail half-way. */
export async function requireAccess(remote: Remote): Promise<void> {
  await remote.forge.requireAccess({ pushes: true });
  await listBranches(remote);
}

/** Refuses a new run whose pull requests could not be opened, before any agent is paid. */
export const requireDeliverable = async (ctx: RepoContext) => requireAccess(await remoteOf(ctx, await baseOf(ctx)));
