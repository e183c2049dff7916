import type { Source } from './source.js';

export type ImportedCheck =
  string | { run: string; exit?: number; timeout?: number; contains?: string[]; notContains?: string[]; at?: 'end' };

/** A task in the shape of a plan file. */
export interface ImportedTask {
  id: string;
  title: string;
  needs: string[];
  wave?: number;
  files?: string[];
  lock?: string[];
  verify?: ImportedCheck[];
  requires?: string[];
  forbids?: string[];
  forbidPatterns?: string[];
  maxNewDependencies?: number;
  allowEmpty?: boolean;
  run?: string;
  prompt?: string;
}

export interface ImportedPlan {
  context?: string;
  verify?: ImportedCheck[];
  baseMayFail?: boolean;
  tasks: ImportedTask[];
}

/** An entry of a task list. Its id and its needs are as the other tool spells them. */
export interface Item extends ImportedTask {
  state: 'open' | 'done' | 'cancelled';
  /** The ids of its sub-items. A dependency on one of them is a dependency on this item. */
  parts?: string[];
  /** The item is optional, or all its steps are finished. Only a person can let it land with no change. */
  mayNeedNoWork?: boolean;
}

export interface TaskList extends Omit<ImportedPlan, 'tasks'> {
  items: Item[];
  /** Whether each item waits for the one before it. */
  isSequence?: boolean;
  /** Ids of finished work that is not among the items. */
  finishedElsewhere?: string[];
  /** The run's name, for tools that use the same file name for every feature. */
  name?: string;
}

export interface ReadOptions {
  /** Which of a file's several lists is wanted. */
  tag?: string;
  /** Warns the user of something that could not be imported as written. */
  notice(text: string): void;
}

export interface Format {
  name: string;
  /** A quick test that never parses a whole document. */
  recognises(source: Source): boolean;
  read(source: Source, options: ReadOptions): TaskList;
}

const doneWords = /^(done|completed?|closed|finished|resolved|merged|shipped|released)$/;
const cancelledWords = /^(cancell?ed|won[’']?t(do|fix)|abandoned|obsolete)$/;

/** An unknown status counts as open, so that no work is lost to a guess. */
export function stateOf(status = ''): Item['state'] {
  const word = status.toLowerCase().replace(/[^\p{L}’']/gu, '');
  return doneWords.test(word) ? 'done' : cancelledWords.test(word) ? 'cancelled' : 'open';
}

export const paragraphs = (...parts: Array<string | false | undefined>) =>
  parts.flatMap((part) => (part || '').trim() || []).join('\n\n');

export const withHeading = (heading: string, text: string | undefined) =>
  text?.trim() && `## ${heading}\n\n${text.trim()}`;

export const bulleted = (entries: string[]) =>
  entries.map((entry) => `- ${entry.trim().replace(/\n(?=.)/g, '\n  ')}`).join('\n');
