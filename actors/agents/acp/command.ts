import { programs } from '../../../plan/agents.js';

/** The programs whose folders and logins ashore knows. */
export const knownPrograms = [...programs, 'copilot', 'cursor', 'goose', 'kimi', 'qwen'] as const;
export type KnownProgram = (typeof knownPrograms)[number];

/** Each program's commands and packages. An adapter uses the settings and the login of the program that it wraps. */
const names: Record<KnownProgram, RegExp> = {
  claude: /^claude-(agent|code)-acp$/,
  codex: /^codex-acp$/,
  gemini: /^gemini(-cli)?$/,
  opencode: /^opencode(-ai)?$/,
  pi: /^pi-acp$/,
  copilot: /^copilot$/,
  cursor: /^(cursor-)?agent$/,
  goose: /^goose$/,
  kimi: /^kimi(-cli|-code)?$/,
  qwen: /^qwen(-code)?$/,
};

const beforeProgram = /^(\w+=.*|-.*|exec|env|npx|npm|pnpm|pnpx|yarn|dlx|bunx|uvx)$/s;

/** The program that the command ends by starting, whether by its name, by its path or through a package runner. */
export function knownProgramIn(command: string): KnownProgram | undefined {
  const last =
    command
      .trim()
      .replaceAll('\\\n', ' ')
      .split(/&&|[;\n]/)
      .at(-1) ?? '';
  const words = (last.match(/(?:'[^']*'|"[^"]*"|\S)+/g) ?? []).map((word) => word.replace(/['"]/g, ''));
  const [path = '', argument] = words.filter((word) => !beforeProgram.test(word));
  const name = path.replace(/^.*\//, '').replace(/@.*/, '');
  // Cursor's command is `agent`, and so is many a script.
  if (name === 'agent' && (argument !== 'acp' || path.startsWith('.'))) return undefined;
  return knownPrograms.find((program) => names[program].test(name));
}

/** Whether words that are added to the command reach its program. */
export const isSimple = (command: string) => !/[;&|<>()#`\n]/.test(command.trim());

/** The program that a shell would look for on the PATH. Undefined if only running the command would tell. */
export const soughtOnPath = (command: string) =>
  isSimple(command) ? /^(\w[\w.+-]*)(\s|$)/.exec(command.trim().replace(/^exec\s+/, ''))?.[1] : undefined;
