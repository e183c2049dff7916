import type { Agent } from '../../../plan/agents.js';
import { shellWord } from '../../../plan/shell.js';
import type { Call } from '../programs/adapter.js';
import { permissionsFor } from '../programs/opencode-settings.js';
import { isSimple, type KnownProgram, knownProgramIn } from './command.js';

/** What the supervisor needs to hold one turn with an ACP agent. The prompts are in the job's folder. */
export interface AcpCall extends Pick<Call, 'access' | 'model' | 'effort'> {
  program?: KnownProgram;
  /** The first of these modes that the agent offers is chosen. */
  modes: string[];
}

type Setting = Pick<Call, 'access' | 'folder' | 'sandbox'>;

/** The usual names of a mode that asks before it writes. A plan mode would answer with a plan, and not with a verdict. */
const askingModes = ['read-only', 'ask', 'approve', 'default'];

function modesFor(program: KnownProgram | undefined, { access, sandbox }: Setting): string[] {
  // The sandbox of codex closes the network, and cannot always start inside ours.
  if (program === 'codex' && sandbox && (access === 'edit' || !sandbox.canNest))
    return ['agent-full-access', 'full-access'];
  return access === 'read' ? askingModes : [];
}

/** Otherwise opencode pays a model for a title, and ends its turn at a refusal. */
const opencodeSettings = { agent: { title: { disable: true } }, experimental: { continue_loop_on_deny: true } };

/** What a program needs that the protocol cannot tell it. */
function extrasFor(
  program: KnownProgram | undefined,
  setting: Setting,
): { env?: Record<string, string>; args?: string[] } {
  switch (program) {
    case 'opencode':
      // It asks for nothing by default, and its cost leaves out its subagents.
      return {
        env: {
          OPENCODE_PERMISSION: JSON.stringify(permissionsFor(setting, false)),
          ...(!process.env.OPENCODE_CONFIG_CONTENT && { OPENCODE_CONFIG_CONTENT: JSON.stringify(opencodeSettings) }),
        },
      };
    case 'gemini':
      // It reads no file outside its workspace, and does not ask to. A long diff is in the job's folder.
      return {
        env: { GEMINI_CLI_TRUST_WORKSPACE: 'true' },
        args: setting.access === 'read' ? ['--include-directories', setting.folder] : [],
      };
    default:
      return {};
  }
}

export function acpLaunch({ acp, args, model, effort }: Extract<Agent, { acp: string }>, setting: Setting) {
  const program = knownProgramIn(acp);
  const extras = extrasFor(program, setting);
  const added = [...((isSimple(acp) && extras.args) || []), ...args];
  const call: AcpCall = { program, access: setting.access, model, effort, modes: modesFor(program, setting) };
  return { command: [acp.trim(), ...added.map(shellWord)].join(' '), env: extras.env ?? {}, call };
}
