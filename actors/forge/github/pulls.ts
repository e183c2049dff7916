import { z } from 'zod';
import type { PullRequest } from '../../../machines/delivery/context.js';
import { Refusal } from '../../../plan/refusal.js';
import { listBranches, type Remote } from '../../delivery/remote.js';
import { gh, repoOf, restOf } from './gh.js';

/** What a pull request says. `body` is given the number of characters that it may take. */
export interface Description {
  title: string;
  body(room: number): string;
}

export type MergeMethod = 'merge' | 'squash' | 'rebase';

/** GitHub's limits, in characters. */
const most = { title: 256, body: 65_536 };

/** Only what is between these is ours to rewrite. */
const marks = ['<!-- ashore: begin -->', '<!-- ashore: end -->'] as const;

const repository = z.object({
  viewerPermission: z.string().nullable(),
  mergeCommitAllowed: z.boolean(),
  squashMergeAllowed: z.boolean(),
  rebaseMergeAllowed: z.boolean(),
});

async function viewRepository(remote: Remote) {
  const fields = Object.keys(repository.shape).join();
  return repository.parse(JSON.parse(await gh(remote, ['repo', 'view', '--json', fields, '--', repoOf(remote)])));
}

/** Refuses, before anything is pushed, what would fail half-way. */
export async function requireGitHub(remote: Remote): Promise<void> {
  const { viewerPermission } = await viewRepository(remote);
  if (viewerPermission === 'READ' || viewerPermission === 'TRIAGE') {
    const remedy = 'Log in as someone who may: gh auth login';
    throw new Refusal('environment', `gh's login may not push to ${repoOf(remote)}.`, remedy);
  }
  await listBranches(remote);
}

const listed = z.object({
  number: z.number(),
  url: z.string(),
  body: z.string(),
  state: z.enum(['OPEN', 'CLOSED', 'MERGED']),
  headRefOid: z.string(),
  isCrossRepository: z.boolean(),
  mergeCommit: z.object({ oid: z.string() }).nullable(),
});

interface Search {
  /** Pull requests up to this number were for an earlier branch of the same name. */
  after?: number;
}

async function findListed(remote: Remote, branch: string, { after = 0 }: Search) {
  const fields = Object.keys(listed.shape);
  const args = ['pr', 'list', `--repo=${repoOf(remote)}`, `--head=${branch}`, '--state=all', `--json=${fields.join()}`];
  const all = z.array(listed).parse(JSON.parse(await gh(remote, args)));
  const ours = all.filter((each) => !each.isCrossRepository && each.number > after).sort((a, b) => b.number - a.number);
  return ours.find(({ state }) => state === 'OPEN') ?? ours[0];
}

const states = { OPEN: 'open', CLOSED: 'closed', MERGED: 'merged' } as const;

/** The branch's open pull request, else its latest. Its checks are not asked for: `withReadiness` adds them. */
export async function findPull(remote: Remote, branch: string, search: Search = {}): Promise<PullRequest | null> {
  const found = await findListed(remote, branch, search);
  if (!found) return null;
  return {
    number: found.number,
    url: found.url,
    state: states[found.state],
    head: found.headRefOid,
    mergeCommit: found.mergeCommit?.oid ?? null,
    checks: 'pending',
    readiness: '',
  };
}

function bodyAfter(old: string, { body }: Description): string {
  const [begin, end] = [old.indexOf(marks[0]), old.lastIndexOf(marks[1])];
  const [before, after] =
    begin >= 0 && end > begin ? [old.slice(0, begin), old.slice(end + marks[1].length)] : [old && `${old}\n\n`, ''];
  const around = (text: string) => `${before}${marks[0]}\n${text}\n${marks[1]}${after}`;
  return around(body(most.body - around('').length));
}

/** Opens the branch's pull request, or brings the description of the one that is there up to date. It gives the link. */
export async function describePull(
  remote: Remote,
  branch: string,
  description: Description,
  search: Search = {},
): Promise<string> {
  const found = await findListed(remote, branch, search);
  if (!found) {
    const title = [...description.title].slice(0, most.title).join('');
    const args = [`--repo=${repoOf(remote)}`, `--head=${branch}`, `--base=${remote.base}`, `--title=${title}`];
    return gh(remote, ['pr', 'create', ...args, '--body-file=-'], bodyAfter('', description)).then(
      (said) => said.slice(said.lastIndexOf('\n') + 1),
      // The answer may have been lost, or the gh of a killed process may have come first.
      async (error) => (await findListed(remote, branch, search))?.url ?? Promise.reject(error),
    );
  }
  const body = bodyAfter(found.body, description);
  if (found.state === 'OPEN' && body !== found.body) {
    // Not `gh pr edit`: older releases of it also ask for classic projects, which GitHub refuses.
    const { host, repo } = restOf(found.url);
    const path = `${repo}/pulls/${found.number}`;
    await gh(remote, ['api', host, '--method=PATCH', path, '--input=-'], JSON.stringify({ body }));
  }
  return found.url;
}

/** Merges it, if its head is still this commit, by the first method that is allowed. `whenReady` lets GitHub do it later. */
export async function mergePull(
  remote: Remote,
  url: string,
  commit: string,
  { methods, whenReady = false }: { methods: MergeMethod[]; whenReady?: boolean },
): Promise<void> {
  const settings = await viewRepository(remote);
  const allowed = {
    merge: settings.mergeCommitAllowed,
    squash: settings.squashMergeAllowed,
    rebase: settings.rebaseMergeAllowed,
  };
  const how = [`--${methods.find((each) => allowed[each]) ?? 'merge'}`, ...(whenReady ? ['--auto'] : [])];
  await gh(remote, ['pr', 'merge', url, `--repo=${repoOf(remote)}`, `--match-head-commit=${commit}`, ...how]);
}

export async function closePull(remote: Remote, url: string): Promise<void> {
  await gh(remote, ['pr', 'close', url, `--repo=${repoOf(remote)}`]);
}
