import { join } from 'node:path';
import { type Program, programs } from '../../../plan/agents.js';
import { orUndefined, textIfThere } from '../../files.js';
import type { Rule } from '../rules.js';
import type { Credential } from './credentials.js';
import { type Environment, foldersIn, made } from './home.js';

/**
 * What an agent program keeps in the user's home. Its settings can name hooks, plugins and servers, which would run
 * when the user next starts it. So a job gets a copy, and only its conversations and its login reach the real folder.
 */
interface State {
  folder: string;
  conversations: string[];
  logins: string[];
  /** Names in the folder that a job starts without. */
  omits?: string;
  /** The files that say which provider it uses. */
  settings: string[];
  credentials: Credential[];
  more?(): Rule[];
  env?: Environment;
}

const anyProvider: Credential[] = ['anthropic', 'openai', 'gemini', 'models'];

function stateOf(program: Program, env: Environment, ashoreHome: string): State {
  const { home, config, data, state, cache } = foldersIn(env);
  switch (program) {
    case 'claude': {
      const folder = env.CLAUDE_CONFIG_DIR || join(home, '.claude');
      return {
        folder,
        conversations: ['projects'],
        logins: ['.credentials.json'],
        omits: '^(shell-snapshots|session-env|sessions|backups|debug|file-history|todos|tasks|ide|rm-guard)$|\\.lock$',
        settings: [join(folder, 'settings.json')],
        credentials: ['anthropic'],
      };
    }
    case 'codex': {
      const folder = env.CODEX_HOME || join(home, '.codex');
      // Its databases lie among its settings, and two copies of one would diverge. They only index its conversations.
      const databases = join(ashoreHome, 'codex');
      return {
        folder,
        conversations: ['sessions'],
        logins: ['auth.json'],
        omits: '\\.sqlite|^(\\.?tmp|log|shell_snapshots|thread-writer-locks|app-server.*)$',
        settings: [join(folder, 'config.toml')],
        credentials: ['openai'],
        more: () => [{ path: made(databases), access: 'write' }],
        env: { CODEX_SQLITE_HOME: databases },
      };
    }
    case 'gemini': {
      const folder = join(env.GEMINI_CLI_HOME || home, '.gemini');
      return {
        folder,
        conversations: ['tmp'],
        logins: ['oauth_creds.json', 'mcp-oauth-tokens.json'],
        omits: '^history$|\\.lock$',
        settings: [join(folder, 'settings.json'), join(folder, '.env')],
        credentials: ['gemini'],
        more: () => [{ path: made(join(folder, 'tmp/bin')), access: 'private' }],
        // Its own sandbox is a container, or on macOS one that cannot nest.
        env: { GEMINI_SANDBOX: 'false' },
      };
    }
    case 'opencode': {
      const [folder, kept] = [join(config, 'opencode'), join(data, 'opencode')];
      return {
        folder,
        conversations: [],
        logins: [],
        settings: [join(folder, 'opencode.json'), join(folder, 'opencode.jsonc')],
        credentials: anyProvider,
        more: () => [
          // One database holds its conversations, and lies beside its login. These subfolders hold programs and hooks.
          { path: made(kept), access: 'write' },
          ...['snapshot', 'repos', 'worktree'].map((name): Rule => ({ path: made(join(kept, name)), access: 'empty' })),
          { path: made(join(kept, 'bin')), access: 'private' },
          ...[state, cache].map(
            (each): Rule => ({ path: made(join(each, 'opencode')), access: 'copy', omits: '^locks$' }),
          ),
        ],
      };
    }
    case 'pi': {
      const folder = env.PI_CODING_AGENT_DIR || join(home, '.pi/agent');
      return {
        folder,
        conversations: ['sessions'],
        logins: ['auth.json'],
        omits: '\\.lock$',
        settings: [join(folder, 'settings.json'), join(folder, 'models.json')],
        credentials: anyProvider,
      };
    }
  }
}

/** The words by which a model, a variable or a setting shows that a program needs a cloud's credentials. */
const signs: Array<[Credential, RegExp]> = [
  ['aws', /bedrock|anthropic.aws/i],
  ['google', /vertex|google_cloud_project|compute-default-credentials/i],
  ['azure', /azure|foundry/i],
  ['github', /github-copilot/i],
  ['keychain', /credentials_store\s*=\s*"(keyring|auto)"|force_encrypted_file_storage|secret-tool/i],
];

export interface ProgramNeeds {
  rules: Rule[];
  credentials: Credential[];
  /** Its settings, which may name the variable that holds its key. */
  settings: string;
  env: Environment;
}

export function needsOf(
  program: Program,
  model: string | undefined,
  env: Environment,
  ashoreHome: string,
): ProgramNeeds {
  const { folder, conversations, logins, omits, more, ...state } = stateOf(program, env, ashoreHome);
  const settings = state.settings.map((path) => orUndefined(() => textIfThere(path)) ?? '').join('\n');
  const isSwitch = (name: string) =>
    /^(CLAUDE_CODE_USE|GOOGLE_GENAI_USE|GEMINI_FORCE)_/.test(name) && !/^(0|false|)$/.test(env[name] ?? '');
  const said = [model, settings, ...Object.keys(env).filter(isSwitch)].join('\n');
  const isMac = process.platform === 'darwin';
  const clouds = signs.flatMap(([kind, sign]) => (sign.test(said) || (isMac && kind === 'keychain') ? kind : []));
  const { home } = foldersIn(env);
  // A cloud's own tools keep a refreshed token in these.
  const tokenCaches = clouds.includes('aws') ? [join(home, '.aws/sso/cache'), join(home, '.aws/cli/cache')] : [];
  const rules: Rule[] = [
    { path: made(folder), access: 'copy', logins, omits },
    ...[...conversations.map((name) => made(join(folder, name))), ...tokenCaches, join(home, 'Library/Keychains')].map(
      (path): Rule => ({ path, access: 'write' }),
    ),
    ...(more?.() ?? []),
  ];
  return { rules, credentials: [...state.credentials, ...clouds], settings, env: state.env ?? {} };
}

/** Hides the login of every program but this one. */
export const otherLogins = (own: Program | undefined, env: Environment): Rule[] =>
  programs.flatMap((program) => {
    const { folder, logins } = stateOf(program, env, '');
    const paths =
      program === 'opencode' ? [join(foldersIn(env).data, 'opencode')] : logins.map((name) => join(folder, name));
    return program === own ? [] : paths.map((path): Rule => ({ path, access: 'hidden' }));
  });
