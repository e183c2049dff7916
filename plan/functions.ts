import { badPlan } from './refusal.js';

// A plan is stored, compared and shown as data, so each function in it is replaced by a command that names it. The name
// comes from its place in the plan, and so is the same when the program starts again.

const prefix = 'function:';

export const isFunctionCommand = (command: string) => command.startsWith(prefix);

export interface NamedFunction {
  call(job: unknown): unknown;
  isCheck: boolean;
}

type Mapping = Record<string, unknown>;
type Change = (value: unknown) => unknown;

const isMapping = (value: unknown): value is Mapping =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const isFunction = (value: unknown): value is NamedFunction['call'] => typeof value === 'function';

/** What is not a mapping is left for the schema to complain of. */
const changed = (value: unknown, changes: Record<string, Change>) =>
  isMapping(value)
    ? changedEach(value, (item, key) => (Object.hasOwn(changes, key) ? changes[key]?.(item) : item))
    : value;

const changedEach = (value: unknown, change: (item: unknown, key: string) => unknown) =>
  isMapping(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, change(item, key)])) : value;

const each = (change: Change) => (value: unknown) => (Array.isArray(value) ? value.map(change) : change(value));

/** The plan's data with no function in it, and the functions by the commands that stand for them. */
export function nameFunctions(given: unknown): { data: unknown; functions: Map<string, NamedFunction> } {
  const functions = new Map<string, NamedFunction>();
  const agents: Mapping = {};
  const defined = isMapping(given) && isMapping(given.agents) ? given.agents : {};

  function commandFor(call: NamedFunction['call'], stem: string, isCheck = false): string {
    let name = stem;
    for (let count = 2; functions.has(prefix + name); count++) name = `${stem}.${count}`;
    functions.set(prefix + name, { call, isCheck });
    return prefix + name;
  }
  const command = (stem: string) => (value: unknown) => (isFunction(value) ? commandFor(value, stem) : value);
  // In a list its own name keeps a function's identity when another is put before it.
  const stemIn = (list: string, { name }: { name: string }) =>
    name === '' || name === 'run' || list.split('.').includes(name) ? list : `${list}.${name}`;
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
    return isMapping(value) ? changed(value, roles) : by(value);
  };
  const definition = (value: unknown, name: string) => {
    if (isMapping(value) && isFunction(value.command) && value.wrap !== undefined)
      throw badPlan([{ message: `the agent "${name}" is a function, so it cannot have wrap` }]);
    return changed(isFunction(value) ? { command: value } : value, { command: command(`agents.${name}`) });
  };
  const checks = (owner: string) => {
    const check = listed(`${owner}verify`, true);
    return each((value) => changed(check(value), { run: check }));
  };
  const common = (owner: string): Record<string, Change> => ({
    agent: agent(`${owner}agent`),
    escalate: (value) => changed(value, { to: each(agent(`${owner}escalate`, true)) }),
    review: review(`${owner}review`),
    verify: checks(owner),
  });
  const repository = (owner: string): Record<string, Change> => ({
    setup: each(listed(`${owner}setup`, false)),
    generated: (value) => changedEach(value, (item, path) => command(`${owner}generated.${path}`)(item)),
    verify: checks(owner),
  });
  const task = (value: unknown) =>
    isMapping(value) ? changed(value, { ...common(`${value.id}.`), run: command(`${value.id}.run`) }) : value;

  const data = changed(given, {
    ...common(''),
    waveReview: review('waveReview'),
    ...repository(''),
    repos: (value) => changedEach(value, (item, name) => changed(item, repository(`repos.${name}.`))),
    agents: (value) => changedEach(value, definition),
    tasks: each(task),
  });
  return { data: withAgents(data, agents), functions };
}

const withAgents = (data: unknown, more: Mapping) =>
  isMapping(data) && Object.keys(more).length > 0 && isMapping(data.agents ?? {})
    ? { ...data, agents: { ...(isMapping(data.agents) && data.agents), ...more } }
    : data;

/** The parts that a program can play in any plan, a file too. */
export const roles = ['executor', 'verifier', 'reviewer'] as const;
export type Role = (typeof roles)[number];

export const commandOfRole = (role: Role) => `${prefix}actors.${role}`;

/** The plan's data with the executor as its default agent, the verifier as its last check, and the reviewer likewise. */
export function withRoles(data: unknown, cast: Partial<Record<Role, unknown>> = {}): unknown {
  if (!isMapping(data)) return data;
  const agents = roles.filter((role) => cast[role] && role !== 'verifier');
  const verified = (checks: unknown) => [checks ?? [], commandOfRole('verifier')].flat();
  const plan = {
    ...data,
    ...(Boolean(cast.executor) && { agent: 'actors.executor' }),
    ...(Boolean(cast.verifier) && {
      verify: verified(data.verify),
      // A further repository's own checks stand in place of the plan's.
      repos: changedEach(data.repos, (repo) => changed(repo, { verify: (own) => own && verified(own) })),
    }),
    ...(Boolean(cast.reviewer) && { review: { ...(isMapping(data.review) && data.review), by: 'actors.reviewer' } }),
  };
  return withAgents(
    plan,
    Object.fromEntries(agents.map((role) => [`actors.${role}`, { command: commandOfRole(role) }])),
  );
}
