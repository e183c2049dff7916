/** One path that a commit changed. A rename is a deletion and an addition, so that both ends are judged. */
export interface ChangedFile {
  path: string;
  status: 'added' | 'modified' | 'deleted';
}

/** A commit beside its parent, as the gates read it. */
export interface Change {
  files: ChangedFile[];
  /** The text of each path on one side, in one git call. A path that is absent there is left out. */
  read(side: 'before' | 'after', paths: string[]): Promise<Map<string, string>>;
}

/** The texts of some of a change's files, before it and after it. A side that has none of them costs no git call. */
export function readBothSides(change: Change, files: ChangedFile[]) {
  const read = async (side: 'before' | 'after', absent: 'added' | 'deleted') => {
    const paths = files.filter(({ status }) => status !== absent).map(({ path }) => path);
    return paths.length > 0 ? change.read(side, paths) : new Map<string, string>();
  };
  return Promise.all([read('before', 'added'), read('after', 'deleted')]);
}

/** What a gate objects to, before it is bound to a commit as a finding. */
export interface Objection {
  title: string;
  file?: string;
  line?: number;
  evidence?: string;
  /** See `findingOf`. */
  extent?: string;
}
