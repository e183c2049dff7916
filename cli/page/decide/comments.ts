import { useMemo } from 'preact/hooks';
import type { LineComment } from '../../../machines/task/rules/objections.js';
import type { Row } from '../../inspector/protocol.js';
import { draftKey } from '../drafts.js';
import { counted } from '../format.js';
import { usePage } from '../store.js';

/** A comment is a draft, whose key says all about its line. */
export interface Comment {
  key: string;
  commit: string;
  file: string;
  row: Row;
  text: string;
}

export const commentKey = (task: string, commit: string, file: string, { sign, before, after, text }: Row) =>
  draftKey(task, 'Comment', commit, file, { sign, before, after, text: text.slice(0, 200) });

/** The task's comments that have not been sent, on any commit. */
export function useComments(task: string): Comment[] {
  const drafts = usePage(({ drafts }) => drafts);
  return useMemo(() => {
    const prefix = draftKey(task, 'Comment').slice(0, -1);
    return Object.entries(drafts).flatMap(([key, text]) => {
      if (!key.startsWith(prefix) || text.trim() === '') return [];
      const [commit, file, row] = JSON.parse(key).slice(-3);
      return { key, commit, file, row, text };
    });
  }, [drafts, task]);
}

/** The line is quoted, since the agent's copy of the file may have moved on. */
function quoting({ file, row, text }: Comment): LineComment {
  const line = row.sign === '-' ? `The line, which the change removes: ${row.text}` : `The line: ${row.text}`;
  return { file, line: Math.max(1, row.after), text: `${text.trim()}\n\n${line}` };
}

export const forAgent = (comments: Comment[]) => (comments.length > 0 ? comments.map(quoting) : undefined);

export const withComments = (label: string, { length }: Comment[]) =>
  length > 0 ? `${label} with ${counted(length, 'comment')}` : label;
