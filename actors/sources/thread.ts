import { remoteOfBase } from '../delivery/remote.js';
import { conversationOf, marked } from '../forge/own-comments.js';
import { fromWriters } from '../forge/writers.js';
import { digest } from '../names.js';
import type { RepoContext } from '../repo-context.js';

// The conversation under a forge's issue.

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
  const [run, news] = [digest(ctx.plan.name).slice(0, 8), digest(key).slice(0, 12)];
  const found = own.find(({ mark }) => mark[0] === 'status' && mark[1] === run);
  const heardUpTo = found?.mark[2] === news ? Number(found.mark[3]) : (others.at(-1)?.id ?? 0);
  const text = marked(['status', run, news, String(heardUpTo)], body);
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
