import { execa } from 'execa';
import { Refusal } from '../../../plan/refusal.js';
import { childEnvironment } from '../../environment.js';
import type { ForgeTarget } from '../forge.js';

const forScripts = { GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1', GH_FORCE_TTY: '', CLICOLOR_FORCE: '0' };

/** Without this, gh might choose another remote than the one that we push to. GH_REPO can name one repository only. */
export const repoOf = ({ isOnlyRepo, url }: ForgeTarget) => (isOnlyRepo && process.env.GH_REPO) || url;

export async function gh(target: ForgeTarget, args: string[], input = ''): Promise<string> {
  const result = await execa('gh', args, {
    cwd: target.git.repository.root,
    env: { ...childEnvironment(), ...forScripts },
    extendEnv: false,
    input,
    timeout: 120_000,
    reject: false,
  });
  if (!result.failed) return result.stdout;
  if (result.code === 'ENOENT')
    throw new Refusal(
      'environment',
      'Pull requests need gh, which is not on the PATH.',
      'Install it: https://cli.github.com',
    );
  const said = (result.stderr || result.shortMessage || '').trim().slice(0, 1000);
  if (result.exitCode === 4 || said.includes('HTTP 401'))
    throw new Refusal(
      'environment',
      `gh is not logged in for ${target.name} (${repoOf(target)}).`,
      'Log in: gh auth login',
    );
  throw new Refusal(
    'environment',
    `gh ${args[0] === 'api' ? 'api' : args.slice(0, 2).join(' ')} failed: ${said}`,
    `Try it yourself: gh repo view ${repoOf(target)}    If that is not the repository, set GH_REPO=[<host>/]<owner>/<name>`,
  );
}

/** What `gh api` needs to reach the repository of this pull request. */
export function restOf(url: string) {
  const { hostname, pathname } = new URL(url);
  return { host: `--hostname=${hostname}`, repo: `repos${pathname.replace(/\/pull\/\d+$/, '')}` };
}
