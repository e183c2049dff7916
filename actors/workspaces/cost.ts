import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Repository } from '../git/repository.js';

/** About how many ms it takes to make and remove a worktree. The index has some 90 bytes a file, and a file takes 0.05. */
export const worktreeCost = ({ commonDir }: Repository) =>
  (statSync(join(commonDir, 'index'), { throwIfNoEntry: false })?.size ?? 0) / 1800;
