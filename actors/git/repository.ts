import { existsSync } from 'node:fs';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { codeOf } from '../files.js';
import { Git, type Repository } from './git.js';

export type { Repository };

export async function findRepository(folder: string): Promise<Repository> {
  if (!existsSync(folder)) throw new Refusal('usage', `There is no folder ${folder}.`, 'Check the path after -C.');
  const args = ['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir'];
  const { stdout, failure } = await Git.asUser(folder, args, { env: { LC_ALL: 'C' } }).catch((error) => {
    if (codeOf(error) !== 'ENOENT') return { stdout: '', failure: messageOf(error) };
    throw new Refusal('environment', 'git is not on the PATH.', 'Install git 2.38 or later.');
  });
  const [root = '', commonDir = ''] = stdout.split('\n').slice(-2);
  if (!failure) return { root, commonDir };
  const remedy = 'Run ashore in a git checkout, or name one with -C <dir>.';
  throw new Refusal('environment', `${folder} is not inside a git checkout (${failure}).`, remedy);
}
