export interface CleanOptions {
  /** Only say what would go. */
  dryRun?: boolean;
  /** Also remove the logs of tasks that have landed or were skipped. */
  logs?: boolean;
  /** Every run of the repository, and their archives. */
  all?: boolean;
  /** Also remove the archives that are at least this many seconds old, and with `all` only those. */
  olderThan?: number;
  /** Remove an archive even if it has work that the base lacks. */
  force?: boolean;
}

export interface Cleaning {
  dryRun: boolean;
  removed: Array<{ kind: 'worktree' | 'logs' | 'refs' | 'archive'; path: string; bytes: number }>;
  kept: Array<{ path: string; why: string }>;
  /** The space that is freed. */
  bytes: number;
  warnings: string[];
}
