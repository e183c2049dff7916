import { basename, dirname } from 'node:path';
import { z } from 'zod';
import { jsonIn } from '../../../files.js';
import { readBlobs } from '../../../git/commits.js';
import { digest } from '../../../names.js';
import type { RepoContext } from '../../../repo-context.js';
import { inside } from '../../git/tree.js';
import { termsOf } from '../../jobs/terms.js';
import type { Worktree } from '../../record.js';
import { fingerprintOf } from '../installed.js';
import { installScript, managerOf, type PackageManager, stepsOfSetup } from './package-managers.js';

/** What the first command of `setup` will do in a workspace. */
export interface Recipe {
  /** Two installs with one id are made from the same inputs. */
  id: string;
  manager: PackageManager;
  /** The project's own scripts that the install runs. */
  scripts: Array<{ name: string; command: string }>;
  /** The folders that have a manifest. */
  packages: string[];
}

/** Why an install cannot serve another workspace. It completes "…, because". */
export interface Unfit {
  because: string;
}

const settingsFile =
  /(^|\/)(package\.json|package-lock\.json|npm-shrinkwrap\.json|pnpm-\w+\.yaml|yarn\.lock|\.(npm|yarn)rc)$/;
/** What a package manager reads besides, and submodules. */
const furtherInput = /^160000 |\.(patch|diff|tgz|tar(\.gz)?)$|[\t/](\.yarnrc$|\.yarn\/|node_modules(\/|$))/;
const buildsFromSource = /(^|\/)(binding\.gyp|\.pnpmfile\.[cm]?js)$/;
const folderDependency = /(\bfile:|@(?=\.\.?\/))(?![^\s"']*\.(tgz|tar))[\w./~]/;
const toolVariable = /^(PATH$|NODE_|p?npm_config_|YARN_)/i;

const manifest = z.object({
  scripts: z.record(z.string(), z.string()).default({}),
  workspaces: z.unknown().optional(),
});
const manifestIn = (text = '') => manifest.safeParse(jsonIn(text)).data;
const installScriptsIn = (text?: string) =>
  Object.keys(manifestIn(text)?.scripts ?? {}).filter((name) => installScript.test(name));

/** Reads the recipe from the commit that the workspace holds. */
export async function recipeIn(ctx: RepoContext, worktree: Worktree, key: string): Promise<Recipe | Unfit> {
  const [command = ''] = stepsOfSetup(ctx.plan);
  const manager = managerOf(command);
  if (!manager) return { because: 'it does not begin with a plain install by npm, pnpm or yarn' };
  const { env, isolation } = termsOf(ctx, key);
  const varying = Object.keys(env).find((name) => env[name]?.includes('ASHORE_'));
  if (varying) return { because: `${varying} differs between worktrees` };
  if (worktree.supplied.some((path) => path.split('/').includes('node_modules')))
    return { because: '"copy" or "link" supplies packages' };

  const entries = await ctx.git.fields(['ls-files', '-z', '--stage'], inside(ctx, worktree));
  const blobs = new Map(entries.map((entry) => [entry.slice(entry.indexOf('\t') + 1), entry.split(' ', 2)[1]]));
  const paths = [...blobs.keys()];
  const builder = paths.find((path) => buildsFromSource.test(path));
  if (builder) return { because: `the install runs ${builder}` };
  const settings = paths.filter((path) => settingsFile.test(path));
  const read = await readBlobs(ctx.git, settings, (path) => blobs.get(path));
  const texts = new Map([...read].map(([path, bytes]) => [path, bytes.toString()]));

  const root = manifestIn(texts.get('package.json'));
  if (!root) return { because: 'there is no valid package.json' };
  const hasMembers = root.workspaces !== undefined || texts.has('pnpm-workspace.yaml');
  for (const [path, text] of texts) {
    const isManifest = basename(path) === 'package.json';
    if (path.includes('/') && !hasMembers) continue;
    if (folderDependency.test(text)) return { because: `${path} installs a folder of the project` };
    if (!isManifest && text.includes('ASHORE_')) return { because: `${path} uses a variable of the worktree` };
    const repeatable = path === 'package.json' ? manager.scripts : [];
    const other = isManifest && installScriptsIn(text).find((name) => !repeatable.includes(name));
    if (other) return { because: `${path} has the script "${other}"` };
  }

  const scripts = (command.includes('--ignore-scripts') ? [] : manager.scripts).flatMap((name) =>
    root.scripts[name] ? { name, command: root.scripts[name] } : [],
  );
  const id = digest([
    await fingerprintOf(ctx, worktree, key),
    entries.filter((entry) => furtherInput.test(entry)),
    Object.entries(ctx.env).filter(([name]) => toolVariable.test(name)),
    // The sandbox decides whether what a package downloads into the home folder stays there.
    isolation,
  ]);
  return { id, manager, scripts, packages: paths.filter((path) => basename(path) === 'package.json').map(dirname) };
}
