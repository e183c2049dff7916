import { randomUUID } from 'node:crypto';
import { mkdirSync, readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../../plan/refusal.js';
import { remoteOfBase } from '../delivery/remote.js';
import { tryLink } from '../files.js';
import type { Forge } from '../forge/forge.js';
import { Outage } from '../forge/outage.js';
import { conversationOf, type Mark, marked } from '../forge/own-comments.js';
import { fromWriters } from '../forge/writers.js';
import { digest } from '../names.js';
import type { RepoContext } from '../repo-context.js';

// The conversation under a forge's issue. The mark of ashore's comment there is `status <run> <news> <heard up to>`, and
// then the labelling that the run has claimed, if it has.

/** Tells this run from those of other plans and other clones, which may share its login and its name. */
function runIdOf({ git, plan }: RepoContext): string {
  const link = join(git.repository.commonDir, 'ashore', '.clone');
  mkdirSync(dirname(link), { recursive: true });
  tryLink(randomUUID(), link);
  return digest([readlinkSync(link), plan.name]).slice(0, 12);
}

const isStatusBy =
  (run: string) =>
  ({ mark }: { mark: Mark }) =>
    mark[0] === 'status' && mark[1] === run;

/**
 * Takes the issue for this run, or returns why not. Of the comments that claim one labelling, the earliest wins. A claim
 * is always a new comment, and is read back, so two runs that claim at once agree on which of them came first.
 */
export async function claimIssue(
  ctx: RepoContext,
  forge: Forge,
  { number, labelling }: { number: number; labelling: string },
): Promise<string | undefined> {
  const [run, claim] = [runIdOf(ctx), digest(labelling).slice(0, 12)];
  const readClaims = async () => {
    const { own, allMarked } = await conversationOf(forge, number);
    const claims = allMarked.filter(({ mark }) => mark[0] === 'status' && mark[4] === claim);
    const heard = await fromWriters(
      ctx,
      forge,
      claims.filter((each) => !own.includes(each)),
    );
    return claims.filter((each) => own.includes(each) || heard.includes(each));
  };
  let claims = await readClaims();
  if (claims.length === 0) {
    try {
      await forge.addComment(number, marked(['status', run, '-', '0', claim], 'ashore has taken this.'));
    } catch (error) {
      if (error instanceof Outage) throw error;
      return `ashore could not comment on it: ${messageOf(error)}`;
    }
    claims = await readClaims();
  }
  const [first, ...later] = claims;
  if (!first) throw new Outage('network', `${forge.name} does not show ashore's comment on #${number} yet.`, '');
  if (isStatusBy(run)(first)) return undefined;
  for (const { id } of later.filter(isStatusBy(run)))
    await forge.editComment(id, marked(['status', run, '-', '0'], 'Another run of ashore took this first.'));
  return 'another run has taken it';
}

/**
 * Writes ashore's one comment, or brings it up to date. Returns the id of the last comment that came before this news.
 * The mark holds that id, so that a repeat after a crash does not take a reply for an earlier comment.
 */
export async function keepComment(
  ctx: RepoContext,
  { number, key, body }: { number: number; key: string; body: string },
): Promise<number> {
  const { forge } = await remoteOfBase(ctx);
  const { own, others } = await conversationOf(forge, number);
  const [run, news] = [runIdOf(ctx), digest(key).slice(0, 12)];
  const found = own.findLast(isStatusBy(run));
  const heardUpTo = found?.mark[2] === news ? Number(found.mark[3]) : (others.at(-1)?.id ?? 0);
  const text = marked(['status', run, news, String(heardUpTo), ...(found?.mark.slice(4) ?? [])], body);
  if (!found) await forge.addComment(number, text);
  else if (found.body.trim() !== text.trim()) await forge.editComment(found.id, text);
  return heardUpTo;
}

/** What people with write access have said since that comment. */
export async function repliesTo(ctx: RepoContext, { number, heardUpTo }: { number: number; heardUpTo: number }) {
  const { forge } = await remoteOfBase(ctx);
  const { others } = await conversationOf(forge, number);
  const later = others.filter(({ id, body }) => id > heardUpTo && body.trim() !== '');
  return (await fromWriters(ctx, forge, later)).map(({ author, body }) => ({ author, body }));
}

export const closeIssue = async (ctx: RepoContext, { number }: { number: number }) =>
  (await remoteOfBase(ctx)).forge.closeIssue(number);
