import { type Agent, executorsOf, isDriven, withFallbacks } from './agents.js';
import type { Plan, Task } from './plan.js';
import type { Grants } from './schema/isolation.js';

/**
 * How a job is confined. `strict`: it writes only its workspace, and holds no credentials. `open`: it may do anything
 * but change the user's checkout, the repository or another workspace.
 */
export interface Isolation extends Required<Grants> {
  profile: 'strict' | 'open' | 'off';
}

type Settings = Pick<Plan, 'sandbox'>;

function isolationOf(profile: Isolation['profile'], settings: Array<Plan['sandbox']>): Isolation {
  const all = (key: keyof Grants) => [
    ...new Set(settings.flatMap((each) => (each === 'off' ? [] : (each?.[key] ?? [])))),
  ];
  return { profile, write: all('write'), read: all('read'), env: all('env') };
}

const wantsStrict = (plan: Settings, agent: Agent) =>
  (agent.sandbox ?? plan.sandbox) !== 'off' && (isDriven(agent) || agent.sandbox !== undefined);

/** For the checks and the set-up that run what these agents wrote. With none, it is for a plain command. */
export function isolationOfCode(plan: Settings, authors: Agent[]): Isolation {
  const isStrict = authors.some((agent) => wantsStrict(plan, agent));
  const profile = isStrict ? 'strict' : plan.sandbox === 'off' ? 'off' : 'open';
  return isolationOf(profile, [plan.sandbox, ...authors.map(({ sandbox }) => sandbox)]);
}

/** A step's own `sandbox` adds to what its task's checks may use, or turns the sandbox off for that step alone. */
export const withSandbox = (usual: Isolation, own: Plan['sandbox']): Isolation =>
  own === 'off' ? isolationOf('off', []) : isolationOf(usual.profile, [usual, own]);

/** An agent with a `wrap` is the user's to confine, and that wrap may need what a sandbox would withhold. */
export const isolationOfAgent = (plan: Settings, agent: Agent): Isolation =>
  agent.wrap || agent.sandbox === 'off' ? isolationOf('off', []) : isolationOfCode(plan, [agent]);

/** Every agent that the plan could give one of these tasks to, and those that a person has chosen. */
export function authorsOf(plan: Plan, tasks: readonly Task[], chosen: string[] = []): Agent[] {
  return [...new Set([...tasks.flatMap(executorsOf), ...chosen])].flatMap((name) => withFallbacks(plan, name));
}
