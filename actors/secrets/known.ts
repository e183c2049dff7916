import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Plan } from '../../plan/plan.js';
import { namesIn, orUndefined, statIfThere } from '../files.js';
import type { Git } from '../git/git.js';
import type { RepoContext } from '../repo-context.js';
import { copiesOf } from '../workspaces/dependencies/copy-and-link.js';
import { looksRandom, type Secret, secretsOfFile, secretsOfVariables } from './values.js';

const largestFile = 64 * 1024;
const mostFiles = 200;
/** Each costs a search of all output. */
const mostSecrets = 500;

const holdsNoSettings =
  /(^|\/)(node_modules|vendor|\.?venv|target|dist|build|\.cache)\/|lock\.\w+$|\.(example|sample|template|dist|md|csv|tsv|log|html|css|svg|map|png|jpe?g|gif|woff2?|db|sqlite3?)$/;

/** The untracked files that jobs are given, and the checkout's own `.env` files, which a plain command can read. */
async function privateFiles(ctx: RepoContext): Promise<string[]> {
  const own = namesIn(ctx.git.repository.root).filter((name) => /^\.env(rc)?(\.|$)/.test(name));
  const all = new Set([...own, ...(await copiesOf(ctx)), ...ctx.plan.link]);
  return [...all].filter((path) => !holdsNoSettings.test(path)).slice(0, mostFiles);
}

/** Those of the secrets that no file of this commit holds. What is committed already is no secret. */
export async function absentFrom<Each extends Secret>(git: Git, commit: string, secrets: Each[]): Promise<Each[]> {
  if (secrets.length === 0) return [];
  // The values go by standard input, since any user can list a process's arguments.
  const input = secrets.map(({ value }) => `${value}\n`).join('');
  const found = await git.text(['grep', '-F', '-I', '-h', '-o', '--no-color', '-f', '-', commit, '--'], {
    input,
    allow: [1, 128],
  });
  return secrets.filter(({ value }) => !found.includes(value));
}

async function gather(ctx: RepoContext, files: string[]): Promise<Secret[]> {
  const { plan, git } = ctx;
  const written = [plan, ...plan.tasks, ctx.terms].flatMap((each) => Object.entries(each?.env ?? {}));
  const read = (path: string) =>
    orUndefined(() => new TextDecoder().decode(readFileSync(join(git.repository.root, path))));
  const all = [
    ...files.flatMap((path) => secretsOfFile(path, read(path) ?? '')),
    ...secretsOfVariables([...Object.entries(ctx.env), ...written]),
  ];
  const distinct = [...new Map(all.reverse().map((secret) => [secret.value, secret])).values()].slice(-mostSecrets);
  // A development password is often a word that the project uses, and masking that word would garble prompts.
  const weak = distinct.filter(({ value }) => !looksRandom(value));
  return [...distinct.filter(({ value }) => looksRandom(value)), ...(await absentFrom(git, 'HEAD', weak))];
}

const known = new WeakMap<Plan, { stamp: string; secrets: Promise<Secret[]> }>();

/** The secret values in the environment and in the files that jobs get. A file that changes is read again. */
export async function secretsOf(ctx: RepoContext): Promise<Secret[]> {
  const files = (await privateFiles(ctx)).flatMap((path) => {
    const stats = orUndefined(() => statIfThere(join(ctx.git.repository.root, path)));
    return stats?.isFile() && stats.size <= largestFile ? { path, at: stats.mtimeMs } : [];
  });
  const [stamp, last] = [JSON.stringify([files, ctx.terms?.env]), known.get(ctx.plan)];
  if (last?.stamp === stamp) return last.secrets;
  const secrets = gather(
    ctx,
    files.map(({ path }) => path),
  );
  known.set(ctx.plan, { stamp, secrets });
  secrets.catch(() => known.delete(ctx.plan));
  return secrets;
}
