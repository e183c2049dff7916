import { spawnSync } from 'node:child_process';
import { userInfo } from 'node:os';
import type { Repository } from '../../actors/git/repository.js';

function systemName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return `user ${process.getuid?.()}`;
  }
}

/** The name under which this person's decisions are recorded: the one that git gives their commits. */
export function whoAmI({ root }: Repository): string {
  const configured = () => spawnSync('git', ['config', 'user.name'], { cwd: root, encoding: 'utf8' }).stdout?.trim();
  return (process.env.GIT_AUTHOR_NAME || configured() || systemName()).slice(0, 180);
}
