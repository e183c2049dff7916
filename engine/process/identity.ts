import { userInfo } from 'node:os';
import { Git } from '../../actors/git/git.js';
import type { Repository } from '../../actors/git/repository.js';
import type { Uses } from '../runtime/runtime.js';

function systemName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return `user ${process.getuid?.()}`;
  }
}

/** The name under which this person's decisions are recorded: the one that git gives their commits. */
export async function whoAmI({ root }: Repository): Promise<string> {
  const configured = () => Git.asUser(root, ['config', 'user.name']).then(({ stdout }) => stdout.trim());
  return (process.env.GIT_AUTHOR_NAME || (await configured()) || systemName()).slice(0, 180);
}

/** Stops the engine in this person's name if the signal aborts while `use` runs. */
export async function stopOnAbort<Result>(
  { lifecycle }: Uses<'lifecycle'>,
  { repository }: { repository: Repository },
  signal: AbortSignal | undefined,
  use: () => Promise<Result>,
): Promise<Result> {
  const by = signal ? await whoAmI(repository) : '';
  const stop = () =>
    lifecycle.stop({ kind: 'stop', by, why: typeof signal?.reason === 'string' ? signal.reason : 'aborted' });
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  return use().finally(() => signal?.removeEventListener('abort', stop));
}
