import type { CheckEdits } from '../../machines/comparison.js';
import { describeEdits } from '../../machines/describe-edits.js';
import type { Wording } from '../../machines/effects.js';
import type { Task } from '../../plan/plan.js';

const width = 72;
/** commitlint refuses a longer line by default. */
const longestLine = 100;

const oneLine = (text: string) => text.replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, ' ').trim();

export const titleOf = ({ id, title }: Task) => oneLine(title) || id;

/** Keeps an agent's words from closing an issue or skipping CI. The word joiner does not show. */
const inert = (text: string) =>
  text
    .replace(/\b((?:clos|fix|resolv|implement)\w*:?\s+)(?=[\w./-]*#\d|GH-\d|https?:)/gi, '$1\u2060')
    .replace(/\[(?=(?:skip|no)[ -](?:ci|actions)\]|(?:ci|actions)[ -]skip\])/gi, '[\u2060');

const trailer = /^\w+(-\w+)+ *:/;

/** A word that is longer than `longest` is cut. Code and nested lists keep their indentation. */
function wrapped(text: string, longest = 4000): string {
  const piece = new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S{1,${longest}}`, 'gu');
  const lines = inert(text)
    .split(/\r?\n/)
    .flatMap(
      (line) =>
        oneLine(line)
          .match(piece)
          ?.map((each) => /^ {0,12}/.exec(line) + each) ?? '',
    )
    // git would take such a line for a trailer, a comment or the start of a patch.
    .map((line) =>
      trailer.test(line.trim()) || /^(#|---|diff -|Index: |BREAKING CHANGE)/.test(line) ? `> ${line}` : line,
    );
  return lines.join('\n').replace(/\n{3,}/g, '\n\n');
}

/** `git rebase --autosquash` would fold a commit with such an opening into another. */
const subjectFrom = (said = '') =>
  inert(oneLine(said).replace(/^((fixup|squash|amend)! *)+/, '')).replace(
    new RegExp(`^(.{${longestLine - 1}}).{2,}`, 'u'),
    '$1…',
  );

/**
 * The messages that a task's commit may have, best first, without ashore's trailers. The later ones are for a
 * `commit-msg` hook that refuses the first.
 */
export function messagesFor(
  task: Task,
  { subject, summary, reason }: Wording,
  edits: CheckEdits | undefined,
): string[] {
  const [title, given] = [titleOf(task), subjectFrom(subject)];
  const subjects = (task.isUntitled ? [given, title] : [title, given]).filter(Boolean);
  const listed = describeEdits(edits).map((line) => `- ${oneLine(line)}`);
  const list = edits ? wrapped(['Edits to the checks:', ...listed].join('\n'), longestLine - 2) : [];
  const told = [...new Set([summary, edits && reason])].flatMap((text) => (text ? wrapped(text) : []));
  const bodies = [[...told, list].flat(), [list].flat()];
  return [...new Set(bodies.flatMap((body) => subjects.map((line) => [line, ...body].join('\n\n'))))];
}

/** Trailers must stand together, so ours join those that a hook has added. */
export function withTrailer(message: string, line: string): string {
  const last = message.split('\n\n').slice(1).at(-1);
  return `${message}${last?.split('\n').every((each) => trailer.test(each)) ? '\n' : '\n\n'}${line}`;
}
