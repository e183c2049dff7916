import type { Entry } from '../git/trees.js';

/** One path that a commit changed. A rename is a deletion and an addition, so that both ends are judged. */
export interface ChangedFile {
  path: string;
  status: 'added' | 'modified' | 'deleted';
  before?: Entry;
  after?: Entry;
}

export interface Change {
  files: ChangedFile[];
  /** Reads the paths in one git call. Paths that are absent on that side are left out. */
  read(side: 'before' | 'after', paths: string[]): Promise<Map<string, string>>;
}

export const addedPaths = (files: ChangedFile[]) =>
  files.flatMap(({ path, status }) => (status === 'added' ? path : []));

/** Reads the files before and after the change. A side that has none of them costs no git call. */
export function readBothSides(change: Change, files: ChangedFile[]) {
  const read = async (side: 'before' | 'after', absent: 'added' | 'deleted') => {
    const paths = files.filter(({ status }) => status !== absent).map(({ path }) => path);
    return paths.length > 0 ? change.read(side, paths) : new Map<string, string>();
  };
  return Promise.all([read('before', 'added'), read('after', 'deleted')]);
}

/** A finding that is not yet bound to a commit. */
export interface Objection {
  title: string;
  file?: string;
  line?: number;
  evidence?: string;
  extent?: string;
}
