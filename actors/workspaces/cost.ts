import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Repository } from '../git/repository.js';

/** Estimates the ms to create and remove a worktree. A file takes about 90 bytes of index and 0.05 ms. */
export const worktreeCost = ({ commonDir }: Repository) =>
  (statSync(join(commonDir, 'index'), { throwIfNoEntry: false })?.size ?? 0) / 1800;
