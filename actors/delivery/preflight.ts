import type { RepoContext } from '../repo-context.js';
import { baseOf } from './base.js';
import { remoteOf, requireAccess } from './remote.js';

/** Refuses a new run whose pull requests could not be opened, before any agent is paid. */
export const requireDeliverable = async (ctx: RepoContext) => requireAccess(await remoteOf(ctx, await baseOf(ctx)));
