import { z } from 'zod';
import { text } from '../answers.js';
import type { Comment, Review } from '../forge.js';
import { authored, authorOf } from './fields.js';
import { timelineOf } from './issue-history.js';
import type { Site } from './site.js';

const comment = authored.extend({ id: z.number(), body: text, html_url: text });

const commentOf = (given: z.infer<typeof comment>): Comment => ({
  id: given.id,
  author: authorOf(given),
  body: given.body,
  url: given.html_url,
});

const byId = (a: { id: number }, b: { id: number }) => a.id - b.id;

export const commentsOn = async ({ api, repo }: Site, number: number) =>
  (await api.list(`${repo}/issues/${number}/comments`, comment)).map(commentOf).sort(byId);

const review = comment.extend({ state: z.string(), dismissed: z.boolean(), comments_count: z.number() });

const remark = comment.extend({
  path: z.string(),
  /** The line in the new file, or else in the old. The other is 0. */
  position: z.number(),
  original_position: z.number(),
  diff_hunk: text,
  resolver: z.object({}).nullish(),
});

const verdicts: Record<string, Review['verdict']> = {
  APPROVED: 'approves',
  REQUEST_CHANGES: 'requestsChanges',
  COMMENT: 'comments',
};

async function remarksAt({ api }: Site, path: string): Promise<Review['remarks']> {
  const remarks = (await api.get(path, z.array(remark).nullable())) ?? [];
  // Only the first comment of a thread is marked as resolved. Its replies are on the same line.
  const threadOf = (each: z.infer<typeof remark>) => `${each.position} ${each.original_position} ${each.path}`;
  const resolved = new Set(remarks.filter(({ resolver }) => resolver).map(threadOf));
  return remarks
    .filter((each) => !resolved.has(threadOf(each)))
    .map((each) => ({
      ...commentOf(each),
      file: each.path,
      line: each.position || undefined,
      hunk: each.diff_hunk || undefined,
    }))
    .sort(byId);
}

export async function reviewsOf(site: Site, pull: number): Promise<Review[]> {
  const path = `${site.repo}/pulls/${pull}/reviews`;
  const reviews: Review[] = [];
  const listed = await site.api.list(path, review);
  const events = listed.length > 0 ? await timelineOf(site, pull) : [];
  for (const each of listed) {
    const verdict = verdicts[each.state];
    if (!verdict || each.dismissed) continue;
    const remarks = each.comments_count > 0 ? await remarksAt(site, `${path}/${each.id}/comments`) : [];
    // A review's own id dates from its first draft. Its event dates from when it was submitted.
    const id = events.findLast(({ type, review_id }) => type === 'review' && review_id === each.id)?.id ?? each.id;
    reviews.push({ ...commentOf(each), id, verdict, remarks });
  }
  return reviews.sort(byId);
}
