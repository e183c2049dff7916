import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';
import { Refusal } from '../../plan/refusal.js';
import { childEnvironment } from '../environment.js';
import { codeOf } from '../files.js';

export interface Repository {
  /** The root of the user's checkout. It is only ever read. */
  root: string;
  /** The git folder that all its worktrees share. */
  commonDir: string;
}

/** Every command begins here, `status` included, so this loads neither execa nor simple-git. */
export async function findRepository(folder: string): Promise<Repository> {
  if (!existsSync(folder)) throw new Refusal('usage', `There is no folder ${folder}.`, 'Check the path after -C.');
  try {
    const args = ['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir'];
    const { stdout } = await promisify(execFile)('git', args, {
      cwd: folder,
      env: { ...childEnvironment(), LC_ALL: 'C' },
    });
    const [root = '', commonDir = ''] = stdout.split('\n').slice(-3);
    return { root, commonDir };
  } catch (error) {
    if (codeOf(error) === 'ENOENT')
      throw new Refusal('environment', 'git is not on the PATH.', 'Install git 2.38 or later.');
    const said = String(Reflect.get(Object(error), 'stderr')).trim();
    const remedy = 'Run ashore in a git checkout, or name one with -C <dir>.';
    throw new Refusal('environment', `${folder} is not inside a git checkout (${said}).`, remedy);
  }
}
