import { isAbsolute, join, relative } from 'node:path';
import type { Source } from '../checks/edits/reach.js';
import { callsIn, fileRunBy } from '../checks/edits/shell-calls.js';
import { orUndefined, realPath, statIfThere, textIfThere } from '../files.js';
import { readBlobs } from '../git/commits.js';
import type { Git } from '../git/git.js';
import { remembered } from '../git/remembered.js';
import type { RepoContext } from '../repo-context.js';
import { isAtOrBelow } from '../sandbox/rules.js';

const events = ['pre-commit', 'commit-msg'] as const;

/** The hooks that a person's commit would run. */
export interface Hooks {
  /** Where a workspace has them: a path from its root, or an absolute one that is outside the repository. */
  folder: string;
  /** The user's folder, whose untracked files a workspace needs. */
  copyFrom?: string;
  /** husky's scripts are committed, but nobody has installed it in the checkout. */
  isBareHusky: boolean;
  /** The hooks' own text, and the commands in the settings of the tools that run them. */
  sources: Source[];
  /** Further files of the repository that are hooks or their settings, such as the one that a hook links to. */
  files: string[];
}

const toolSettings = ['lefthook.yml', '.lefthook.yml', 'lefthook.yaml', '.lefthook.yaml', '.pre-commit-config.yaml'];

/** `configured` are the commands of the hooks that git 2.54 and later take from the settings. */
const installationOf = remembered(
  ({ repository }) => statIfThere(join(repository.commonDir, 'config'))?.mtimeMs,
  async (git: Git) => {
    const [path, settings, husky] = await Promise.all([
      git.text(['rev-parse', '--path-format=absolute', '--git-path', 'hooks']),
      git.fields(['config', '-z', '--get-regexp', String.raw`^hook\..+\.(event|command)$`], { allow: [1] }),
      git.fields(['ls-files', '-z', '--', '.husky']),
    ]);
    const names = settings.flatMap((each) => /^(.*\.)event\n(pre-commit|commit-msg)$/.exec(each)?.[1] ?? []);
    const configured = settings.flatMap((each) =>
      names.some((name) => each.startsWith(`${name}command\n`)) ? each.slice(each.indexOf('\n') + 1) : [],
    );
    return { path: realPath(path), configured, hasHusky: husky.length > 0 };
  },
);

const isExecutable = (path: string) => Boolean((orUndefined(() => statIfThere(path))?.mode ?? 0) & 0o111);

/** The repository's hooks as they are on this commit, or undefined if there is none to run. */
export async function findHooks({ git, plan, jobs }: RepoContext, base: string): Promise<Hooks | undefined> {
  if (plan.hooks === false) return undefined;
  const { root, commonDir } = git.repository;
  const { path, configured, hasHusky } = await installationOf(git);
  const isConfigured = configured.length > 0;
  const isInGit = isAtOrBelow(path, commonDir);
  const given = isInGit ? '.git/hooks' : isAtOrBelow(path, root) ? relative(root, path) || '.' : path;
  const isInTree = !isInGit && !isAbsolute(given);
  const installed = events.map((event) => join(path, event)).filter(isExecutable);
  if (installed.length === 0 && !isConfigured && !isInTree && !hasHusky) return undefined;

  // husky puts a stub for every hook in an ignored folder, and the scripts above it.
  const isHusky = /(^|\/)\.husky\/_$/.test(given);
  const tracked = isHusky ? join(given, '..') : isInTree ? given : '.husky';
  const names = events.map((event) => join(tracked, event));
  const onBase = await readBlobs(git, [...names, ...toolSettings], (name) => `${base}:${name}`);
  const committed = names.flatMap((name) => onBase.get(name)?.toString() ?? []);
  const untracked = isHusky ? names.map((name) => join(root, name)) : installed;
  const own = isInTree && committed.length > 0 ? [] : untracked.flatMap((file) => textIfThere(file) ?? []);
  const isBareHusky = installed.length === 0 && (isHusky || path === join(commonDir, 'hooks'));
  // A cluster's coordinator may have no toolchain, unless its user commits there.
  const inForce = isBareHusky ? (jobs.isRemote ? [] : committed) : [...(isInTree ? committed : []), ...own];
  if (inForce.length === 0 && !isConfigured) return undefined;

  const settings = toolSettings.map((name) => onBase.get(name)).join('\n');
  const commands = settings.match(/(?<=\b(run|entry): +["']?)[^"'\n].*/g) ?? [];
  const extended = /^extends:.*(\n[ -].*)*/m.exec(settings)?.[0].match(/\w[\w./-]*\.(ya?ml|toml|json)/g) ?? [];
  const linked = installed.map(realPath).flatMap((file) => (isAtOrBelow(file, root) ? relative(root, file) : []));
  const named = configured.flatMap((command) => callsIn(command).flatMap((call) => fileRunBy(call) ?? []));
  return {
    folder: isBareHusky && inForce.length > 0 ? tracked : given,
    copyFrom: isAbsolute(given) || isBareHusky ? undefined : path,
    isBareHusky: isBareHusky && inForce.length > 0,
    sources: [...inForce, ...commands, ...configured].map((text) => ({ text, folders: ['.', tracked] })),
    files: [...linked, ...extended, ...named].map((file) => join(file)),
  };
}
