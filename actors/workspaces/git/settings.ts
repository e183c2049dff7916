import { join, resolve } from 'node:path';
import { statIfThere } from '../../files.js';
import type { Git } from '../../git/git.js';
import { remembered } from '../../git/remembered.js';

type Setting = [key: string, value: string];

/** The user's git settings, as the texts of a workspace's files. */
export interface Settings {
  common: string;
  /** For a person or a `run` task, who may push and sign. */
  trusted: string;
  /** For any other job. */
  restricted: string;
  /** The repository's own settings that hold a password or a token. */
  credentials: string;
  /** The files of the user's in which there is such a setting, each with its text less those settings. */
  secretFiles: Array<{ path: string; text: string }>;
  /** The remotes that are folders on this machine. */
  localRemotes: string[];
}

/** These describe the repository's own git folder or checkout, and would be wrong in another. */
const particular =
  /^(core\.(repositoryformatversion|bare|worktree)|extensions\.(?!objectformat|partialclone).*|include(if\..*)?\.path|lfs\.storage)$/;

/** A workspace holds the whole of its commit, and its git leaves no process running. */
const fixed: Setting[] = [
  ...['core.sparseCheckout', 'core.splitIndex', 'core.fsmonitor', 'maintenance.auto'].map(
    (key): Setting => [key, 'false'],
  ),
  ['gc.auto', '0'],
  ['submodule.active', '.'],
];

const nowhere = '/dev/null/a-workspace-cannot-push';
const login = /(?<=https?:\/\/)[^/\s]+@/;

const isSecret = ([key, value]: Setting) =>
  login.test(key) || login.test(value) || /\.(extraheader|\w*(token|password|smtppass))$/.test(key);

function textOf(settings: Setting[]): string {
  const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const lines = settings.map(([key, value]) => {
    const [, section, middle, name] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/s.exec(key) ?? [];
    return `[${section}${middle === undefined ? '' : ` ${quoted(middle)}`}]\n\t${name} = ${quoted(value)}\n`;
  });
  return lines.join('');
}

/** Every scope is copied, because an `includeIf "gitdir:…"` that matches the repository does not match a workspace. */
export async function readSettings(git: Git, folder: string): Promise<Settings> {
  const fields = await git.fields(['-C', folder, 'config', '--list', '-z', '--show-scope', '--show-origin']);
  const all = fields.flatMap((scope, index) => {
    const [key = '', ...lines] = fields[index + 2]?.split('\n') ?? [];
    if (index % 3 > 0 || scope === 'command') return [];
    const value = lines.length > 0 ? lines.join('\n') : 'true';
    const isRelative = /^remote\..*url$/.test(key) && /^\.\.?(\/|$)/.test(value);
    const setting: Setting = [key, isRelative ? resolve(folder, value) : value];
    return { scope, setting, file: resolve(folder, fields[index + 1]?.replace(/^file:/, '') ?? '') };
  });

  const entries = all.filter(({ setting: [key] }) => !particular.test(key));
  const secrets = entries.filter(({ setting }) => isSecret(setting));
  const withoutSecrets = (some: typeof all) =>
    some
      .map(({ setting: [key, value] }): Setting => [key, value.replace(login, '')])
      .filter((setting) => !isSecret(setting));
  const open = withoutSecrets(entries);
  const isForPushing = ([key]: Setting) => key.endsWith('.pushurl');
  const remotes = new Set(open.flatMap(([key]) => /^(remote\..+)\.url$/.exec(key)?.[1] ?? []));
  const local = secrets.flatMap(({ scope, setting }) => (scope === 'local' ? [setting] : []));
  return {
    common: textOf([...open.filter((each) => !isForPushing(each)), ...fixed]),
    trusted: textOf(entries.map(({ setting }) => setting).filter(isForPushing)),
    restricted: textOf([
      ...[...remotes].map((remote): Setting => [`${remote}.pushurl`, nowhere]),
      // An empty prefix matches a URL that is typed out, and a remote that the job adds.
      [`url.${nowhere}/.pushInsteadOf`, ''],
      ...['commit.gpgSign', 'tag.gpgSign'].map((key): Setting => [key, 'false']),
    ]),
    credentials: textOf(local.filter((each) => !isForPushing(each))),
    secretFiles: [...new Set(secrets.map(({ file }) => file))].map((path) => ({
      path,
      text: textOf(withoutSecrets(all.filter(({ file }) => file === path))),
    })),
    localRemotes: open.flatMap(
      ([key, value]) => (/^remote\..*url$/.test(key) && /^(?:file:\/\/)?(\/.+)/.exec(value)?.[1]) || [],
    ),
  };
}

export const usersSettings = remembered(
  ({ repository }) => statIfThere(join(repository.commonDir, 'config'))?.mtimeMs,
  (git) => readSettings(git, git.repository.root),
);

/** The `config` of a workspace's git folder. Git fetches from a remote's first URL, so credentials come first. */
export const configOf = ({ common }: Settings, credentialsFile: string, roleFile: string) =>
  textOf([
    ['core.repositoryformatversion', common.includes('[extensions]') ? '1' : '0'],
    ['core.bare', 'false'],
    ['include.path', credentialsFile],
  ]) +
  common +
  textOf([['include.path', roleFile]]);
