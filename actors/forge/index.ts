import type { Plan } from '../../plan/plan.js';
import type { Forge, ForgeTarget } from './forge.js';

export const openForge = async (target: ForgeTarget, settings: Plan['forge']): Promise<Forge> =>
  settings?.kind === 'gitea'
    ? (await import('./gitea/index.js')).gitea(target)
    : (await import('./github/index.js')).gitHub(target);
