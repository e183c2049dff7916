/** What a job may do at a path and below it. Every path is real, with no link in it. */
export type Rule = { path: string } & (
  | { access: 'write' | 'read' }
  /** Writes succeed and vanish with the job. Where the system cannot do that, they are denied, or with `orCopy` the job gets a `copy`. */
  | { access: 'private'; orCopy?: boolean }
  /** The job finds an empty folder, or a file with only this text. */
  | { access: 'hidden'; text?: string }
  /** The job finds an empty folder that it may fill. */
  | { access: 'empty' }
  /**
   * The job gets a copy of the folder's files, and its subfolders as `private`. It may add to the copy. Only the files
   * in `returns` are copied back, and of `logins` only valid ones. `omits` matches the names that are left out.
   */
  | { access: 'copy'; omits?: string; returns?: string[]; logins?: string[] }
  /** The job finds another folder there, read-only. */
  | { access: 'showing'; source: string }
);

/** How this machine starts a sandbox, as a probe found. */
export interface Launcher {
  /** The program, and the arguments that do not depend on the rules. */
  argv: string[];
  kind: 'bubblewrap' | 'seatbelt';
  canOverlay: boolean;
  /** A program can start its own sandbox inside. */
  canNest: boolean;
}

export interface Sandbox {
  launcher: Launcher;
  /** The rule for `/` comes first, and a rule comes after those for the folders above it. */
  rules: Rule[];
  /** The names of the variables that were taken out of the job's environment. */
  withheld: string[];
  /** Where the job's copies are kept while it runs. */
  scratch: string;
}

export const isAtOrBelow = (path: string, folder: string) =>
  path === folder || path.startsWith(folder === '/' ? '/' : `${folder}/`);

/** Puts rules in order. Of two for one path, the later wins. */
export const inOrder = (rules: Rule[]) =>
  [...new Map(rules.map((rule) => [rule.path, rule])).values()].sort((a, b) => a.path.length - b.path.length);

export const ruleAt = (rules: Rule[], path: string) => rules.findLast((rule) => isAtOrBelow(path, rule.path));
