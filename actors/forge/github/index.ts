import type { Forge, ForgeTarget } from '../forge.js';
import { accessTo } from './access.js';
import { Api } from './api.js';
import { checksIn } from './checks.js';
import { commentsIn } from './comments.js';
import { issuesIn } from './issues.js';
import { pullsIn } from './pulls.js';

/** GitHub, through its `gh` program. */
export function gitHub(target: ForgeTarget): Forge {
  const api = new Api(target);
  return { name: 'GitHub', ...accessTo(api), ...pullsIn(api), ...checksIn(api), ...commentsIn(api), ...issuesIn(api) };
}
