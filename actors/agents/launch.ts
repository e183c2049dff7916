import { shellArguments, shellWord } from '../../plan/shell.js';
import { isSetIn } from '../environment.js';
import type { Job, Portable } from '../jobs/folder.js';
import type { Launcher } from '../sandbox/rules.js';
import { acpLaunch } from './acp/launch.js';
import { adapters } from './programs/index.js';

/** Returns the command that starts an agent, and the files to write first. */
export function launchOf(
  { agent, access, schema, resume, allowance }: NonNullable<Portable['call']>,
  cwd: string,
  folder: string,
  launcher: Launcher | undefined,
): Pick<Job, 'command' | 'env' | 'agent'> & { files?: Record<string, string> } {
  const wrapped = (argv: string[]) => [agent.wrap?.trim() ?? 'exec', ...argv.map(shellWord)].join(' ');
  const inWrap = (command: string) => (agent.wrap ? wrapped(['sh', ...shellArguments(command)]) : command);
  const sandbox = launcher && { canNest: launcher.canNest };
  if ('command' in agent) return { command: inWrap(agent.command), env: {} };
  if ('acp' in agent) {
    const { command, env, call } = acpLaunch(agent, { access, folder, sandbox });
    const { model, price } = agent;
    return { command: inWrap(command), env, agent: { acp: call, conversation: resume, model, price } };
  }
  const { program, model, effort, args, price } = agent;
  // A program enforces an allowance at its own prices, so it gets none if the plan sets a different `price`.
  const call = { access, model, effort, args, cwd, folder, schema, resume, allowance: price ? undefined : allowance };
  const { argv, env = {}, files, conversation = resume, isCapped } = adapters[program].launch({ ...call, sandbox });
  return { command: wrapped(argv), env, files, agent: { program, conversation, model, price, isCapped } };
}

const billingKeys = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_USE_BEDROCK', 'CLAUDE_CODE_USE_VERTEX'];

/** Without a billing key Claude runs on a subscription, and the price that it reports is notional. */
export const hasBillingKey = (env: Record<string, string>) => billingKeys.some((name) => isSetIn(env, name));
