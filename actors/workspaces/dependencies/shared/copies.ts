import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, statfsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { namesIn, readOwnJson, replaceJson } from '../../../files.js';
import { isAncestor } from '../../../git/commits.js';
import type { RepoContext } from '../../../repo-context.js';
import { removeFolder, walk } from '../../folders.js';
import type { Worktree } from '../../record.js';
import { fileTime } from '../installed.js';
import type { Portable } from './inspect.js';

// A kept install lies beside the run's workspaces, where a sandbox lets no job write. Files are copied in and out, and
// never linked. Each folder gets its name only once it is whole. Its id has the boot in it, so none outlives a power cut.

interface Kept extends Portable {
  /** The commit and the workspace in which it was installed. */
  commit: string;
  workspace: string;
  at: number;
}

const mostKept = 3;

export const keptInstallsOf = (ctx: RepoContext) => join(ctx.worktrees, 'installs');
const recordIn = (folder: string) => readOwnJson<Kept>(join(folder, 'install.json'));

const draftsIn = (ctx: RepoContext) => namesIn(keptInstallsOf(ctx)).filter((name) => name.startsWith('draft-'));
const ownDraft = `draft-${process.pid}-`;

async function withDraft<Result>(ctx: RepoContext, use: (draft: string) => Promise<Result>): Promise<Result> {
  // The `cp` of a killed engine may still be writing in its draft, which is then removed the next time.
  for (const name of draftsIn(ctx).filter((each) => !each.startsWith(ownDraft)))
    await removeFolder(join(keptInstallsOf(ctx), name)).catch(() => {});
  const draft = join(keptInstallsOf(ctx), ownDraft + randomBytes(6).toString('hex'));
  mkdirSync(draft, { recursive: true });
  return use(draft).finally(() => removeFolder(draft));
}

async function drop(ctx: RepoContext, folder: string): Promise<void> {
  if (existsSync(folder)) await withDraft(ctx, async (draft) => renameSync(folder, join(draft, 'old')));
}

async function copyFolders(from: string, to: string, folders: string[]): Promise<void> {
  for (const folder of folders) {
    mkdirSync(dirname(join(to, folder)), { recursive: true });
    // Node's own cp takes several times as long, and GNU cp shares blocks where the file system can.
    await execa('cp', ['-a', '--', join(from, folder), join(to, folder)], { stdin: 'ignore' });
  }
}

async function dropOldest(ctx: RepoContext): Promise<void> {
  const folders = namesIn(keptInstallsOf(ctx))
    .filter((name) => !name.startsWith('draft-'))
    .map((name) => join(keptInstallsOf(ctx), name));
  const timeOf = (folder: string) => recordIn(folder)?.at ?? 0;
  for (const folder of folders.sort((a, b) => timeOf(b) - timeOf(a)).slice(mostKept - 1)) await drop(ctx, folder);
}

export async function keepInstall(ctx: RepoContext, { path }: Worktree, id: string, commit: string, install: Portable) {
  const folder = join(keptInstallsOf(ctx), id);
  await drop(ctx, folder);
  await dropOldest(ctx);
  const { bavail, bsize } = statfsSync(path);
  if (bavail * bsize < 3 * install.bytes) throw new Error('the disk is nearly full');
  await withDraft(ctx, async (draft) => {
    await copyFolders(path, draft, install.folders);
    const at = await fileTime(join(draft, 'copied'));
    replaceJson(join(draft, 'install.json'), { ...install, commit, workspace: path, at } satisfies Kept);
    renameSync(draft, folder);
  });
}

/** Copies a kept install into a workspace whose work is built on `base`. Returns false if there is none that may serve. */
export async function takeInstall(ctx: RepoContext, { path }: Worktree, id: string, base: string): Promise<boolean> {
  const folder = join(keptInstallsOf(ctx), id);
  const kept = recordIn(folder);
  // The install ran its commit's code, so it serves only work that has that commit behind it.
  if (!kept || (kept.commit !== base && !(await isAncestor(ctx.git, kept.commit, base)))) return false;
  return withDraft(ctx, async (draft) => {
    await copyFolders(folder, draft, kept.folders);
    // Look afterwards, since a job without a sandbox could write there at any time. No program can set a ctime back.
    if ((await walk(folder, kept.folders, (_, { ctimeMs }) => ctimeMs <= kept.at)) !== kept.count) {
      await drop(ctx, folder);
      return false;
    }
    for (const file of kept.pathHolders.map((each) => join(draft, each))) {
      const text = readFileSync(file, 'utf8').replaceAll(kept.workspace, () => path);
      writeFileSync(file, text);
    }
    for (const each of kept.folders) {
      // A killed engine may have come this far.
      if (existsSync(join(path, each))) await removeFolder(join(path, each));
      renameSync(join(draft, each), join(path, each));
    }
    return true;
  });
}

/** Gives a run the installs that were kept for a scratch worktree. */
export function handOverInstalls(from: RepoContext, to: RepoContext): void {
  if (!existsSync(keptInstallsOf(from)) || existsSync(keptInstallsOf(to))) return;
  mkdirSync(to.worktrees, { recursive: true });
  renameSync(keptInstallsOf(from), keptInstallsOf(to));
}
