import { z } from 'zod';
import { stemOfAdded } from '../added.js';
import { nameFunctions } from '../functions.js';
import { messageOf, Refusal } from '../refusal.js';

const mapping = z.record(z.string(), z.unknown());

/** A call of `addTask`, `changeTask` or `removeTask`, as JSON that can go to an engine in another process. */
export const taskEdit = z.object({
  type: z.enum(['add', 'change', 'remove']),
  id: z.string(),
  /** Not yet checked. Each function is replaced by its placeholder. */
  keys: mapping,
  /** The keys that were given as undefined. */
  unset: z.array(z.string()),
  functions: z.array(z.string()),
  agents: z.record(z.string(), z.object({ command: z.string() })),
  /** Names the functions themselves, which stay with the caller. */
  offer: z.string().optional(),
});
export type TaskEdit = z.infer<typeof taskEdit>;

const examples = {
  add: "addTask({ id: 'cart', prompt: 'Add a cart.' })",
  change: "changeTask('cart', { prompt: 'Add a basket.' })",
  remove: "removeTask('cart')",
};

const named = z.object({ tasks: z.tuple([mapping]), agents: taskEdit.shape.agents.default({}) });

/** JSON would drop these values without a word. */
function unlessLost(key: string, value: unknown): unknown {
  if (typeof value === 'function' || typeof value === 'symbol') throw new Error(`"${key}" cannot be a ${typeof value}`);
  return value;
}

export function editOf(
  type: TaskEdit['type'],
  givenId: unknown,
  given: unknown,
): { edit: TaskEdit } & Pick<ReturnType<typeof nameFunctions>, 'functions'> {
  const refuse = (what: string) => new Refusal('usage', `${what}.`, `For example: ${examples[type]}`);
  const own = mapping.safeParse(given).data;
  if (!own) throw refuse(`${type}Task takes an object with the keys of a task`);
  if (typeof givenId !== 'string' && typeof givenId !== 'number') throw refuse('A task needs an "id", which is text');
  const id = String(givenId);
  if (String(own.id ?? id) !== id) throw refuse('changeTask cannot change an id. Remove the task, and add another');

  const { data, functions } = nameFunctions({ tasks: [{ ...own, id: stemOfAdded(id) }] });
  let json: string;
  try {
    json = JSON.stringify(data, unlessLost);
  } catch (error) {
    throw refuse(`The task "${id}" cannot be stored: ${messageOf(error)}`);
  }
  const stray = [...json.matchAll(/"run":"(function:[^"]*)"/g)].find(([, command = '']) => !functions.has(command));
  if (stray) throw refuse(`The task "${id}" names ${stray[1]}. Give the function itself`);
  const { tasks, agents } = named.parse(JSON.parse(json));
  const unset = Object.keys(own).filter((key) => own[key] === undefined && key !== 'id');
  return { edit: { type, id, keys: { ...tasks[0], id }, unset, functions: [...functions.keys()], agents }, functions };
}

/** A task has one of these groups of keys, so giving a key of one drops the others. */
const kindsOfWork = {
  run: ['prompt', 'promptFile', 'agent'],
  prompt: ['run', 'promptFile'],
  promptFile: ['run', 'prompt'],
};

/** The keys that a change takes out of the task, before it puts its own in. */
export const droppedBy = ({ keys, unset }: TaskEdit) =>
  [...unset, ...Object.entries(kindsOfWork).flatMap(([key, others]) => (key in keys ? others : []))].filter(
    (key) => !(key in keys),
  );

export function withChange(task: object, edit: TaskEdit): Record<string, unknown> {
  const dropped = droppedBy(edit);
  return { ...Object.fromEntries(Object.entries(task).filter(([key]) => !dropped.includes(key))), ...edit.keys };
}
