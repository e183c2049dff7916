import { z } from 'zod';
import type { Comment, Forge, Review } from '../forge.js';
import { type Api, pageInfo, pageOf } from './api.js';
import { user } from './logins.js';

const comment = z.object({ id: z.number(), user, body: z.string().nullish(), html_url: z.string() });

const review = comment.extend({ state: z.string(), submitted_at: z.string().nullish() });

const remark = comment.extend({
  node_id: z.string(),
  pull_request_review_id: z.number().nullable(),
  in_reply_to_id: z.number().nullish(),
  path: z.string(),
  /** Null once a push has changed the line. */
  line: z.number().nullish(),
  original_line: z.number().nullish(),
  subject_type: z.string().nullish(),
  diff_hunk: z.string().nullish(),
});
type Remark = z.infer<typeof remark>;

const threadsQuery = `query ReviewThreads($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) { nodes { isResolved comments(first: 1) { nodes { id } } } ${pageInfo} }
    }
  }
}`;
const thread = z.object({
  isResolved: z.boolean(),
  comments: z.object({ nodes: z.array(z.object({ id: z.string() })) }),
});
const threads = z
  .object({ pullRequest: z.object({ reviewThreads: pageOf(thread) }) })
  .transform(({ pullRequest }) => pullRequest.reviewThreads);

/** PENDING and DISMISSED have no verdict. */
const verdicts: Record<string, Review['verdict']> = {
  APPROVED: 'approves',
  CHANGES_REQUESTED: 'requestsChanges',
  COMMENTED: 'comments',
};

const commentOf = ({ id, user: author, body, html_url: url }: z.infer<typeof comment>): Comment => ({
  id,
  author,
  body: body ?? '',
  url,
});

function remarkOf(given: Remark): Review['remarks'][number] {
  const line = given.subject_type === 'file' ? undefined : (given.line ?? given.original_line);
  return {
    ...commentOf(given),
    file: given.path,
    ...(line ? { line } : {}),
    ...(given.diff_hunk ? { hunk: given.diff_hunk } : {}),
  };
}

/** Only GraphQL says which threads are resolved. In REST, every reply points to its thread's first comment. */
async function unresolvedOn(api: Api, number: number): Promise<Remark[]> {
  const remarks = await api.list(`pulls/${number}/comments`, remark);
  if (remarks.length === 0) return [];
  const resolved = (await api.queryAll(threadsQuery, { number }, threads)).filter(({ isResolved }) => isResolved);
  const firstNodes = new Set(resolved.flatMap(({ comments }) => comments.nodes.map(({ id }) => id)));
  const firstIds = new Set(remarks.filter(({ node_id }) => firstNodes.has(node_id)).map(({ id }) => id));
  return remarks.filter(({ id, in_reply_to_id }) => !firstIds.has(in_reply_to_id ?? id)).sort((a, b) => a.id - b.id);
}

export const commentsIn = (api: Api): Pick<Forge, 'reviewsOf' | 'commentsOn' | 'addComment' | 'editComment'> => ({
  async reviewsOf(pull) {
    // A review gets its id when it is begun, which may be long before it is submitted.
    const submitted = (await api.list(`pulls/${pull}/reviews`, review))
      .sort((a, b) => (a.submitted_at ?? '').localeCompare(b.submitted_at ?? '') || a.id - b.id)
      .flatMap((each) => {
        const verdict = verdicts[each.state];
        return verdict ? [{ ...commentOf(each), verdict }] : [];
      });
    // The remarks are read second, or a review submitted in between would come without them.
    const remarks = submitted.length > 0 ? await unresolvedOn(api, pull) : [];
    return submitted.map((each) => ({
      ...each,
      remarks: remarks.filter(({ pull_request_review_id }) => pull_request_review_id === each.id).map(remarkOf),
    }));
  },

  commentsOn: async (number) => (await api.list(`issues/${number}/comments`, comment)).map(commentOf),
  addComment: (number, body) => api.write('POST', `issues/${number}/comments`, { body }),
  editComment: (id, body) => api.write('PATCH', `issues/comments/${id}`, { body }),
});
