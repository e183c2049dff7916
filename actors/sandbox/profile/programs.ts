import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type KnownProgram, knownPrograms } from '../../agents/acp/command.js';
import { isSetIn } from '../../environment.js';
import { orUndefined, textIfThere } from '../../files.js';
import type { Rule } from '../rules.js';
import type { Credential } from './credentials.js';
import { type Environment, foldersIn, made, madeEmpty } from './home.js';

/**
 * What an agent program keeps in the user's home. Its settings can name hooks, plugins and servers, which would run
 * when the user next starts it. So a job gets a copy, and only its conversations and its login reach the real folder.
 */
interface State {
  folder: string;
  conversations: string[];
  logins: string[];
  /** Further paths with its credentials, which other programs must not read. */
  secrets?: string[];
  /** Names in the folder that a job starts without. */
  omits?: string;
  /** The files that say which provider it uses. */
  settings: string[];
  credentials: Credential[];
  more?(): Rule[];
  env?: Environment;
}

const anyProvider: Credential[] = ['anthropic', 'openai', 'gemini', 'models'];

const writable = (paths: string[]) => paths.map((path): Rule => ({ path, access: 'write' }));

function stateOf(program: KnownProgram, env: Environment, ashoreHome: string): State {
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
        secrets: [kept],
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
    case 'qwen': {
      const folder = env.QWEN_HOME || join(home, '.qwen');
      return {
        folder,
        conversations: ['projects', 'tmp'],
        logins: ['oauth_creds.json', 'mcp-oauth-tokens.json'],
        omits: '^debug$|\\.lock$',
        settings: [join(folder, 'settings.json'), join(folder, '.env')],
        credentials: anyProvider,
        env: { QWEN_SANDBOX: 'false' },
      };
    }
    case 'copilot': {
      const folder = env.COPILOT_HOME || join(home, '.copilot');
      return {
        folder,
        conversations: ['session-state'],
        logins: [],
        // Without a keychain its token is here, beside its list of plugins. The token is not refreshed.
        secrets: [join(folder, 'config.json')],
        omits: '^(logs|ide)$|^session-store\\.db|\\.lock$',
        settings: [join(folder, 'settings.json')],
        // It would also log in with GH_TOKEN or GITHUB_TOKEN, but those are usually the forge's, and can push.
        credentials: ['copilot', 'keychain'],
      };
    }
    case 'cursor': {
      const [folder, account] = [env.CURSOR_CONFIG_DIR || join(home, '.cursor'), join(config, 'cursor')];
      const conversations = ['acp-sessions', 'chats'];
      return {
        folder,
        conversations,
        logins: ['auth.json'],
        secrets: [join(account, 'auth.json')],
        settings: [join(folder, 'cli-config.json')],
        credentials: [],
        more: () => [
          { path: made(account), access: 'copy', logins: ['auth.json'] },
          ...writable(env.XDG_CONFIG_HOME ? conversations.map((name) => made(join(account, name))) : []),
        ],
      };
    }
    case 'goose': {
      const root = env.GOOSE_PATH_ROOT;
      const place = (name: string, usual: string) => (root ? join(root, name) : join(usual, 'goose'));
      const [folder, kept] = [place('config', config), place('data', data)];
      // Providers keep the tokens that they refresh in folders of their own.
      const tokens = ['githubcopilot', 'databricks', 'chatgpt_codex', 'gemini_oauth'].map((name) => join(folder, name));
      return {
        folder,
        conversations: [],
        logins: [],
        secrets: [join(folder, 'secrets.yaml'), ...tokens],
        settings: [join(folder, 'config.yaml')],
        credentials: env.GOOSE_DISABLE_KEYRING ? anyProvider : [...anyProvider, 'keychain'],
        more: () => [
          { path: made(kept), access: 'copy' },
          ...writable([made(join(kept, 'sessions')), made(place('state', state)), ...tokens]),
        ],
      };
    }
    case 'kimi': {
      const [current, former] = [
        env.KIMI_CODE_HOME || join(home, '.kimi-code'),
        env.KIMI_SHARE_DIR || join(home, '.kimi'),
      ];
      const isFormer = !existsSync(current) && existsSync(former);
      const folder = isFormer ? former : current;
      return {
        folder,
        conversations: ['sessions', 'credentials'],
        // Each version lists its conversations in a file.
        logins: isFormer ? ['kimi.json'] : [],
        secrets: [current, former].flatMap((each) => [join(each, 'credentials'), join(each, 'config.toml')]),
        omits: '^logs$',
        settings: [join(folder, 'config.toml')],
        credentials: anyProvider,
        more: () => writable(isFormer ? [] : [madeEmpty(join(folder, 'session_index.jsonl'))]),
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
  ['copilot', /github-copilot/i],
  ['keychain', /credentials_store\s*=\s*"(keyring|auto)"|force_encrypted_file_storage|secret-tool/i],
];

export interface ProgramNeeds {
  rules: Rule[];
  credentials: Credential[];
  /** Its settings, which may name the variable that holds its key. */
  settings: string;
  env: Environment;
}

export interface AgentProgram {
  /** Absent for an ACP agent that ashore does not know. It gets the model providers' keys, and no folder. */
  name?: KnownProgram;
  /** What the plan says of it that may name a provider, such as its model. */
  choices: Array<string | undefined>;
}

export function needsOf({ name, choices }: AgentProgram, env: Environment, ashoreHome: string): ProgramNeeds {
  const state = name && stateOf(name, env, ashoreHome);
  const settings = (state?.settings ?? []).map((path) => orUndefined(() => textIfThere(path)) ?? '').join('\n');
  const isSwitch = (name: string) =>
    /^(CLAUDE_CODE_USE|GOOGLE_GENAI_USE|GEMINI_FORCE)_/.test(name) && isSetIn(env, name);
  const provider = name === 'goose' ? env.GOOSE_PROVIDER : undefined;
  const said = [...choices, provider, settings, ...Object.keys(env).filter(isSwitch)].join('\n');
  const isMac = process.platform === 'darwin';
  const clouds = signs.flatMap(([kind, sign]) => (sign.test(said) || (isMac && kind === 'keychain') ? kind : []));
  const { home } = foldersIn(env);
  // A cloud's own tools keep a refreshed token in these.
  const tokenCaches = clouds.includes('aws') ? [join(home, '.aws/sso/cache'), join(home, '.aws/cli/cache')] : [];
  const rules = [...writable([...tokenCaches, join(home, 'Library/Keychains')]), ...(state ? rulesFor(state) : [])];
  return { rules, credentials: [...(state?.credentials ?? anyProvider), ...clouds], settings, env: state?.env ?? {} };
}

const rulesFor = ({ folder, conversations, logins, omits, more }: State): Rule[] => [
  { path: made(folder), access: 'copy', logins, omits },
  ...writable(conversations.map((name) => made(join(folder, name)))),
  ...(more?.() ?? []),
];

/** Hides the login of every program but this one. */
export const otherLogins = (own: KnownProgram | undefined, env: Environment): Rule[] =>
  knownPrograms.flatMap((program) => {
    const { folder, logins, secrets = [] } = stateOf(program, env, '');
    const paths = [...logins.map((name) => join(folder, name)), ...secrets];
    return program === own ? [] : paths.map((path): Rule => ({ path, access: 'hidden' }));
  });
