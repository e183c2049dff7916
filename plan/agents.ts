import type { Plan, Task } from './plan.js';

export const programs = ['claude', 'codex', 'gemini', 'opencode', 'pi'] as const;
export type Program = (typeof programs)[number];

/** The agent name for a task that a person or a host agent claims and submits. */
export const manual = 'manual';

/** The reviewer when the plan names none: the first of these agents that is not `manual`. */
export const defaultReviewer = (...agents: Array<string | undefined>) =>
  agents.find((agent) => agent !== undefined && agent !== manual);

/** In dollars per million tokens. */
export interface Price {
  input: number;
  output: number;
  cachedInput?: number;
}

/** `acp` is the command that starts an agent which speaks the Agent Client Protocol. */
export type Agent = { name: string; wrap?: string; fallback?: string; price?: Price; sandbox?: Plan['sandbox'] } & (
  | { command: string }
  | { program: Program; model?: string; effort?: string; args: string[] }
  | { acp: string; model?: string; effort?: string; args: string[] }
);

/** Whether ashore drives the agent itself, as a built-in program or over ACP. A `command` could be anything. */
export const isDriven = (agent: Agent | undefined) => agent !== undefined && !('command' in agent);

/** Parses `claude` or `claude:opus`. The model name may contain colons. */
export function parseProgram(text: string): { program: Program; model?: string } | undefined {
  const [first, ...rest] = text.split(':');
  const program = programs.find((each) => each === first);
  const model = rest.join(':');
  if (!program || (rest.length > 0 && !/^[^\s-]\S*$/.test(model))) return undefined;
  return { program, model: model || undefined };
}

export function findAgent({ agents }: Pick<Plan, 'agents'>, name: string): Agent | undefined {
  const entry = Object.hasOwn(agents, name) ? agents[name] : undefined;
  const common = { name, wrap: entry?.wrap, fallback: entry?.fallback, price: entry?.price, sandbox: entry?.sandbox };
  if (entry?.command !== undefined) return { ...common, command: entry.command };
  if (entry?.acp !== undefined)
    return { ...common, acp: entry.acp, model: entry.model, effort: entry.effort, args: entry.args ?? [] };
  const used = parseProgram(entry?.use ?? name);
  return (
    used && { ...common, ...used, model: entry?.model ?? used.model, effort: entry?.effort, args: entry?.args ?? [] }
  );
}

/** The agent and its chain of fallbacks. */
export function withFallbacks(plan: Pick<Plan, 'agents'>, name: string): Agent[] {
  const chain: Agent[] = [];
  for (let agent = findAgent(plan, name); agent; agent = findAgent(plan, agent.fallback ?? '')) {
    if (chain.some((each) => each.name === agent?.name)) break;
    chain.push(agent);
  }
  return chain;
}

/** The name under which an agent's spend is reported. */
export const modelOf = (agent: Agent) =>
  'command' in agent
    ? agent.name
    : ['acp' in agent ? agent.name : agent.program, agent.model].filter(Boolean).join(':');

/** The task's agent, and those that it may be escalated to. */
export const executorsOf = ({ agent, escalate }: Task) => (agent ? [agent, ...(escalate?.to ?? [])] : []);

/** Every agent that these tasks could start. */
export function agentsOf(plan: Plan, tasks: readonly Task[]): Agent[] {
  const readers = (review: Task['review']) =>
    review?.by?.length ? [...review.by, review.skeptic ?? [], review.critic ?? []].flat() : [];

  const names = [
    ...tasks.flatMap((task) => [
      ...executorsOf(task),
      ...readers(task.review),
      ...(task.steps ?? []).flatMap(({ agent }) => agent ?? []),
    ]),
    ...readers(plan.waveReview),
  ];
  return [...new Set(names)].flatMap((name) => withFallbacks(plan, name));
}
