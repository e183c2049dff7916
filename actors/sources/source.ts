import type { News } from '../../machines/issue/context.js';
import type { Failure } from '../forge/outage.js';

export interface SourceTask {
  id: string;
  title?: string;
  prompt?: string;
  needs?: string | readonly string[];
}

/** All that the source asks for now. A task that it no longer lists is cancelled. */
export interface SourceList {
  tasks: readonly SourceTask[];
}

export type SourceNews = Omit<News, 'askedAt'> & { run: string; task: string };

/** A program's own source. A call that throws, or takes more than a minute, is tried again at the next poll. */
export interface Source {
  list(options: { signal: AbortSignal }): SourceList | Promise<SourceList>;
  /** Hears when a task starts, needs a person, lands or is delivered. After a crash it may hear the same `key` twice. */
  report?(news: SourceNews, options: { signal: AbortSignal }): unknown;
}

/** What a source asks for. It gives words and dependencies, and nothing else. */
export interface Entry {
  id: string;
  /** Null if it cannot be taken. `problem` then says why, and what to do. */
  words: { title?: string; prompt: string } | null;
  problem?: string;
  /** `name` is for messages. A need that is not open is met, unless it is a task of the run. */
  needs: Array<{ id: string; name: string; isOpen: boolean }>;
  /** Of a forge's issue. `labelling` is when it got the `label`, and its words were taken. */
  issue?: { number: number; url: string; label: string; labelling: string };
}

/** What the run knows of an entry that the source has listed. */
export interface Known {
  id: string;
  entry: Entry;
  /** The source is to say so if it no longer asks for this. */
  isWanted: boolean;
}

export interface Question {
  known: Known[];
  /** The issues that need not be read again while they have these stamps. */
  stamps: ReadonlyMap<number, string>;
  /** The run will work on what is listed, so other runs are to leave that alone. */
  claims?: boolean;
}

/** Whatever could be established. An entry that is in neither list stays as it was. */
export interface Reading {
  entries: Entry[];
  withdrawn: Array<{ id: string; why: string; isClosed: boolean }>;
  /** Of the issues that are listed. `isRead`: it was read in full. `ignored` says why it is left alone. */
  listed?: Array<{ number: number; stamp: string; isRead: boolean; ignored?: string }>;
  /** What was wrong with the reply, though it could be used. */
  warning?: string;
  failure?: Failure;
}
