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

/** What a gate objects to, before it is bound to a commit as a finding. */
export interface Objection {
  title: string;
  file?: string;
  line?: number;
  evidence?: string;
}
