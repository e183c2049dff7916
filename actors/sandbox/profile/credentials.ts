import { join } from 'node:path';
import { namesIn, orUndefined, textIfThere } from '../../files.js';
import type { Rule } from '../rules.js';
import { type Environment, foldersIn } from './home.js';

/** A job is given some kinds, and the rest are withheld. `other` is whatever no model provider needs. */
export type Credential =
  | 'aws'
  | 'google'
  | 'azure'
  | 'github'
  | 'copilot'
  | 'keychain'
  | 'anthropic'
  | 'openai'
  | 'gemini'
  | 'models'
  | 'other';

const secret = '(TOKEN|SECRET|PASSWORD|KEY|CREDENTIALS?|PAT|AUTH)';
const anyOf = (owners: string) => `^(${owners.replaceAll(' ', '|')})_(\\w+_)?${secret}(_\\w+)?$`;

const variables: Record<Credential, RegExp> = {
  aws: /^AWS_(?!(DEFAULT_)?REGION$|ENDPOINT_URL)/,
  google: new RegExp(
    `${anyOf('GCP GCLOUD CLOUDSDK')}|^GOOGLE_(APPLICATION_CREDENTIALS|CREDENTIALS|OAUTH_ACCESS_TOKEN)$`,
  ),
  azure: new RegExp(anyOf('AZURE ARM')),
  github: new RegExp(anyOf('GH GITHUB')),
  copilot: new RegExp(anyOf('COPILOT')),
  keychain: /^DBUS_SESSION_BUS_ADDRESS$/,
  anthropic: /^(ANTHROPIC_(API_KEY|AUTH_TOKEN|OAUTH_TOKEN)|CLAUDE_CODE_OAUTH_TOKEN)$/,
  openai: /^(OPENAI|CODEX)_API_KEY$/,
  gemini: /^(GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI)_API_KEY$/,
  models: /^(OPENROUTER|GROQ|MISTRAL|XAI|DEEPSEEK|CEREBRAS|TOGETHER|FIREWORKS|OPENCODE)_API_KEY$/,
  other: new RegExp(
    [
      '^(SSH_AUTH_SOCK|SSH_AGENT_PID|SSH_ASKPASS|GIT_ASKPASS|GPG_AGENT_INFO|KUBECONFIG|TMUX|DOCKER_HOST|OP_SESSION_\\w+)$',
      '^(VSCODE_(GIT_)?IPC_\\w+|npm_config_.*_(auth|authToken|password)|CI_JOB_TOKEN|SYSTEM_ACCESSTOKEN)$',
      anyOf('GITLAB GL GLAB GITEA FORGEJO BITBUCKET ACTIONS NPM NODE YARN_NPM CARGO TWINE PYPI UV_PUBLISH GEM DOCKER'),
      anyOf('CLOUDFLARE CF DIGITALOCEAN HCLOUD HEROKU VERCEL NETLIFY FLY LINODE PULUMI TF TFE VAULT OP TEMPORAL'),
    ].join('|'),
  ),
};

/** The variables that a job with only these credentials must not get. */
export const variablesToWithhold = (env: Environment, given: Credential[]) =>
  Object.keys(env).filter((name) =>
    Object.entries(variables).some(([kind, names]) => names.test(name) && !given.some((each) => each === kind)),
  );

function filesIn(env: Environment): Partial<Record<Credential, Array<string | undefined>>> {
  const { home, config, cache, data } = foldersIn(env);
  const under = (folder: string, names: string) => names.split(' ').map((name) => join(folder, name));
  return {
    aws: [join(home, '.aws'), env.AWS_SHARED_CREDENTIALS_FILE, env.AWS_WEB_IDENTITY_TOKEN_FILE],
    google: [env.CLOUDSDK_CONFIG, join(home, '.config/gcloud'), env.GOOGLE_APPLICATION_CREDENTIALS],
    azure: [env.AZURE_CONFIG_DIR, join(home, '.azure')],
    keychain: [join(data, 'keyrings'), join(data, 'kwalletd'), join(home, 'Library/Keychains')],
    other: [
      ...[env.SSH_AUTH_SOCK, env.GNUPGHOME, env.GH_CONFIG_DIR, ...(env.KUBECONFIG?.split(':') ?? [])],
      ...under(home, '.ssh .gnupg .kube .netrc .git-credentials .git-credential-cache .password-store .1password'),
      ...under(home, '.docker/config.json .pypirc .gem/credentials .vault-token .terraformrc .oci .fly .wrangler'),
      ...under(home, '.terraform.d/credentials.tfrc.json .pulumi/credentials.json .s3cfg .boto'),
      ...under(env.CARGO_HOME || join(home, '.cargo'), 'credentials credentials.toml'),
      ...under(config, 'gh glab-cli hub tea git/credentials github-copilot op doctl hcloud rclone netlify .wrangler'),
      join(cache, 'git/credential'),
    ],
  };
}

/** `.npmrc` also says which registry to use, so a job gets it without its tokens. */
function npmRules(env: Environment): Rule[] {
  const path = env.npm_config_userconfig || env.NPM_CONFIG_USERCONFIG || join(foldersIn(env).home, '.npmrc');
  const whole = orUndefined(() => textIfThere(path));
  const text = whole?.replace(/^.*\b_(auth|authToken|password)\s*=.*$/gm, '');
  return text === whole ? [] : [{ path, access: 'hidden', text }];
}

export function credentialRules(env: Environment, given: Credential[]): Rule[] {
  const files = Object.entries(filesIn(env)).flatMap(([kind, paths]) =>
    given.some((each) => each === kind) ? [] : paths,
  );
  return [...files.flatMap((path): Rule[] => (path ? [{ path, access: 'hidden' }] : [])), ...npmRules(env)];
}

/**
 * Hides the sockets of programs that would run anything for a job: Docker, the user's service manager, a terminal
 * multiplexer, an editor. The desktop's bus is also the way to a Linux keychain.
 */
export function socketRules(env: Environment, temporary: string[], given: Credential[]): Rule[] {
  const { home } = foldersIn(env);
  const runtime = env.XDG_RUNTIME_DIR || `/run/user/${process.getuid?.()}`;
  const daemons = [
    ...[
      '/var/run/docker.sock',
      '/run/podman/podman.sock',
      '/run/containerd/containerd.sock',
      '/run/dbus',
      '/run/systemd/private',
      '/run/screen',
    ],
    ...[
      '.docker/run/docker.sock',
      '.docker/desktop/docker.sock',
      '.colima/default/docker.sock',
      '.orbstack/run/docker.sock',
    ].map((path) => join(home, path)),
    ...(env.DOCKER_HOST?.startsWith('unix://') ? [env.DOCKER_HOST.slice('unix://'.length)] : []),
  ];
  const isServer = (name: string) => /^(ssh-|tmux-|\.X11-unix$|cc-socks$|nvim\.|emacs\d|vscode-.*\.sock$)/.test(name);
  const servers = temporary.flatMap((folder) =>
    namesIn(folder)
      .filter(isServer)
      .map((name) => join(folder, name)),
  );
  return [
    ...daemons.map((path): Rule => ({ path, access: 'hidden' })),
    ...[runtime, ...servers].map((path): Rule => ({ path, access: path.endsWith('.sock') ? 'hidden' : 'empty' })),
    ...(given.includes('keychain') ? [{ path: join(runtime, 'bus'), access: 'read' } as const] : []),
  ];
}
