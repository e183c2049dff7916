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
  /** The ids of the smaller items that it holds. An edge to one of them is an edge to it. */
  parts?: string[];
  /** It is optional, or its steps are all finished. Only a person can say that it may land with no change. */
  mayNeedNoWork?: boolean;
}

export interface TaskList extends Omit<ImportedPlan, 'tasks'> {
  items: Item[];
  /** Whether each item waits for the one before it. */
  isSequence?: boolean;
  /** Ids of finished work that is not among the items. */
  finishedElsewhere?: string[];
  /** Names a run, where the file's own name is the same for every feature. */
  name?: string;
}

export interface Reading {
  /** Which of a file's several lists is wanted. */
  tag?: string;
  /** Tells the person of something that could not be carried over as it stood. */
  notice(text: string): void;
}

export interface Format {
  name: string;
  /** A quick look, which never parses a whole document. */
  recognises(source: Source): boolean;
  read(source: Source, reading: Reading): TaskList;
}

const doneWords = /^(done|completed?|closed|finished|resolved|merged|shipped|released)$/;
const cancelledWords = /^(cancell?ed|won[’']?t(do|fix)|abandoned|obsolete)$/;

/** What a status means. One that is not known is open, so that no work is lost to a guess. */
export function stateOf(status = ''): Item['state'] {
  const word = status.toLowerCase().replace(/[^\p{L}’']/gu, '');
  return doneWords.test(word) ? 'done' : cancelledWords.test(word) ? 'cancelled' : 'open';
}

/** The parts that are there, as paragraphs. */
export const paragraphs = (...parts: Array<string | false | undefined>) =>
  parts.flatMap((part) => (part || '').trim() || []).join('\n\n');

export const headed = (heading: string, text: string | undefined) => text?.trim() && `## ${heading}\n\n${text.trim()}`;

export const bulleted = (entries: string[]) =>
  entries.map((entry) => `- ${entry.trim().replace(/\n(?=.)/g, '\n  ')}`).join('\n');
