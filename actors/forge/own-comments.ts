import type { Comment, Forge } from './forge.js';

// ashore knows its own comments by a mark at their very start, which a quotation does not have there. The author must
// match too, since anybody can type a mark. The login may also be a person's, whose other comments are that person's.

/** The words of a mark, such as `['reply', 'a1b2', 'comment-7']`. None holds a space. */
export type Mark = string[];

export const marked = (mark: Mark, body: string) => `<!-- ashore: ${mark.join(' ')} -->\n${body}`;

/** A conversation, split into ashore's own comments and people's. `allMarked` also has those of other logins. */
export async function conversationOf(forge: Forge, number: number) {
  const [me, comments] = [await forge.whoAmI(), await forge.commentsOn(number)];
  const allMarked: Array<Comment & { mark: Mark }> = [];
  const others: Comment[] = [];
  for (const comment of comments) {
    const mark = /^<!-- ashore: (.+?) -->/.exec(comment.body)?.[1]?.split(' ');
    // Another login's ashore is not a person either, and two of them must not answer one another.
    if (mark) allMarked.push({ ...comment, mark });
    else others.push(comment);
  }
  return { own: allMarked.filter(({ author }) => author === me), others, allMarked };
}
