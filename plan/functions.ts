import type { AnyActorLogic, AnyStateMachine } from 'xstate';
import { isMapping, type Mapping, mapValues } from './mapping.js';
import { badPlan } from './refusal.js';

// A plan is stored, compared and shown as data, so each function in it is replaced by a placeholder command. The
// placeholder is named after the function's position in the plan, so it survives a restart.

const prefix = 'function:';

export const isFunctionCommand = (command: string) => command.startsWith(prefix);

/** Ends the placeholder of a task's `run` that is a state machine. */
const machineMark = ':machine';

export const isMachineCommand = (command: string) => isFunctionCommand(command) && command.endsWith(machineMark);

export interface NamedFunction {
  call(job: unknown, keepState: unknown): unknown;
  isCheck: boolean;
}

/** A function, or XState actor logic. */
export type Callable = ((job: never) => unknown) | AnyActorLogic;

export const isMachine = (given: Callable): given is AnyStateMachine => 'root' in given;

type Transform = (value: unknown) => unknown;

const isFunction = (value: unknown): value is Callable =>
  typeof value === 'function' || typeof Object(value).transition === 'function';
/** A mapping of a plan's keys. Actor logic is an object too. */
const hasKeys = (value: unknown): value is Mapping => isMapping(value) && !isFunction(value);

/** Transforms the named keys. Anything but a mapping is left for the schema to reject. */
const mapKeys = (value: unknown, changes: Record<string, Transform>) =>
  hasKeys(value) ? mapValues(value, (item, key) => (Object.hasOwn(changes, key) ? changes[key]?.(item) : item)) : value;

const each = (change: Transform) => (value: unknown) => (Array.isArray(value) ? value.map(change) : change(value));

/** Returns the plan's data with placeholders, and the function behind each placeholder. */
export function nameFunctions(given: unknown) {
  const functions = new Map<string, { call: Callable; isCheck: boolean }>();
  const agents: Mapping = {};
  const defined = isMapping(given) && isMapping(given.agents) ? given.agents : {};

  function commandFor(call: Callable, stem: string, isCheck = false): string {
    let name = stem;
    for (let count = 2; functions.has(prefix + name); count++) name = `${stem}.${count}`;
    functions.set(prefix + name, { call, isCheck });
    return prefix + name;
  }
  const command = (stem: string) => (value: unknown) => (isFunction(value) ? commandFor(value, stem) : value);
  // In a list, use the function's own name, so that inserting another before it does not rename it.
  const stemIn = (list: string, call: Callable) => {
    const name = typeof call === 'function' ? call.name : '';
    return name === '' || name === 'run' || list.split('.').includes(name) ? list : `${list}.${name}`;
  };
  const listed = (list: string, isCheck: boolean) => (value: unknown) =>
    isFunction(value) ? commandFor(value, stemIn(list, value), isCheck) : value;
  const agent = (stem: string, isListed?: boolean) => (value: unknown) => {
    if (!isFunction(value)) return value;
    const made = commandFor(value, isListed ? stemIn(stem, value) : stem);
    const name = Object.hasOwn(defined, made.slice(prefix.length)) ? made : made.slice(prefix.length);
    agents[name] = { command: made };
    return name;
  };
  const review = (stem: string) => (value: unknown) => {
    const by = each(agent(stem, true));
    const roles = { by, skeptic: agent(`${stem}.skeptic`), critic: agent(`${stem}.critic`) };
    return hasKeys(value) ? mapKeys(value, roles) : by(value);
  };
  const definition = (value: unknown, name: string) => {
    if (isMapping(value) && isFunction(value.command) && value.wrap !== undefined)
      throw badPlan([{ message: `the agent "${name}" is a function, so it cannot have wrap` }]);
    return mapKeys(isFunction(value) ? { command: value } : value, { command: command(`agents.${name}`) });
  };
  const checks = (scope: string) => {
    const check = listed(`${scope}verify`, true);
    return each((value) => mapKeys(check(value), { run: check }));
  };
  const stepKeys = (stem: string) => ({ run: command(stem), agent: agent(`${stem}.agent`) });
  const common = (scope: string): Record<string, Transform> => ({
    agent: agent(`${scope}agent`),
    escalate: (value) => mapKeys(value, { to: each(agent(`${scope}escalate`, true)) }),
    review: review(`${scope}review`),
    verify: checks(scope),
    steps: each((step) => mapKeys(step, stepKeys(`${scope}steps.${Object(step).id}`))),
  });
  const repository = (scope: string): Record<string, Transform> => ({
    setup: each(listed(`${scope}setup`, false)),
    generated: (value) => mapValues(value, (item, path) => command(`${scope}generated.${path}`)(item)),
    verify: checks(scope),
  });
  const task = (value: unknown) => {
    const { id, run } = Object(value);
    const mark = isFunction(run) && isMachine(run) ? machineMark : '';
    return mapKeys(value, { ...common(`${id}.`), run: command(`${id}.run${mark}`) });
  };

  const source = (value: unknown) => {
    const { list, report } = Object(value);
    if (typeof list !== 'function') return value;
    // They may be the methods of a class.
    const bound = (method: unknown, name: string) =>
      typeof method === 'function'
        ? commandFor((given: unknown[]) => Reflect.apply(method, value, given), `source.${name}`)
        : method;
    return { command: bound(list, 'list'), report: bound(report, 'report') };
  };

  const data = mapKeys(given, {
    source,
    ...common(''),
    waveReview: review('waveReview'),
    ...repository(''),
    repos: (value) => mapValues(value, (item, name) => mapKeys(item, repository(`repos.${name}.`))),
    agents: (value) => mapValues(value, definition),
    tasks: each(task),
  });
  return { data: withAgents(data, agents), functions };
}

const withAgents = (data: unknown, more: Mapping) =>
  isMapping(data) && Object.keys(more).length > 0 && isMapping(data.agents ?? {})
    ? { ...data, agents: { ...(isMapping(data.agents) && data.agents), ...more } }
    : data;

/** The roles that an embedding program can fill in any plan, even one read from a file. */
export const roles = ['executor', 'verifier', 'reviewer'] as const;
export type Role = (typeof roles)[number];

export const commandOfRole = (role: Role) => `${prefix}actors.${role}`;

/** Makes the executor the plan's default agent, the verifier its last check, and the reviewer its reviewer. */
export function withRoles(data: unknown, filled: Partial<Record<Role, unknown>> = {}): unknown {
  if (!isMapping(data)) return data;
  const agents = roles.filter((role) => filled[role] && role !== 'verifier');
  const verified = (checks: unknown) => [checks ?? [], commandOfRole('verifier')].flat();
  const plan = {
    ...data,
    ...(Boolean(filled.executor) && { agent: 'actors.executor' }),
    ...(Boolean(filled.verifier) && {
      verify: verified(data.verify),
      // A repository's own checks replace the plan's, so they need the verifier too.
      repos: mapValues(data.repos, (repo) => mapKeys(repo, { verify: (own) => own && verified(own) })),
    }),
    ...(Boolean(filled.reviewer) && { review: { ...(isMapping(data.review) && data.review), by: 'actors.reviewer' } }),
  };
  const definitions = Object.fromEntries(agents.map((role) => [`actors.${role}`, { command: commandOfRole(role) }]));
  return withAgents(plan, definitions);
}
