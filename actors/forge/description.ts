import type { Description } from './forge.js';

/** GitHub's limit on a description, in characters. Gitea's is higher. */
const longestBody = 65_536;

/** ashore rewrites only the part of a description between these marks. */
const marks = ['<!-- ashore: begin -->', '<!-- ashore: end -->'] as const;

/** Gitea takes 255 characters, and GitHub 256. */
export const titleOf = ({ title }: Description) => [...title].slice(0, 255).join('');

/** A pull request's new description, with whatever people have put around ashore's part of the old one. */
export function bodyAfter(old: string, { body, trailers }: Description): string {
  const [begin, end] = [old.indexOf(marks[0]), old.lastIndexOf(marks[1])];
  const [before, after] =
    begin >= 0 && end > begin ? [old.slice(0, begin), old.slice(end + marks[1].length)] : [old && `${old}\n\n`, ''];
  const hidden = trailers && trailers.length < longestBody / 2 ? `<!--\n${trailers}\n-->\n` : '';
  const around = (text: string) => `${before}${marks[0]}\n${text}\n${hidden}${marks[1]}${after}`;
  return around(body(longestBody - around('').length));
}
