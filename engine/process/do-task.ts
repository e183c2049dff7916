import { hashOf } from '../../actors/git/trailers.js';
import { digest } from '../../actors/names.js';
import { is } from '../../machines/tags.js';
import { type AddedTask, asEdited, withAdded } from '../../plan/added.js';
import { programs } from '../../plan/agents.js';
import { limits } from '../../plan/limits.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { busy } from '../busy.js';
import type { Of } from '../commands/schema.js';
import { requireAgent } from '../commands/set.js';
import { addedTasksIn, keepAddedTask } from '../locate/added-tasks.js';
import type { RunLocation } from '../locate/run-location.js';
import { readStored } from '../observe/stored-run.js';
import { ledgersOf } from '../past/ledger.js';
import type { Addition } from '../run-options.js';
import { sendToEngine, type Warn } from './command-socket.js';
import { whoAmI } from './identity.js';
import { withLock } from './lock.js';
import { requireCompatiblePlan, runnablePlan } from './preflight.js';
import { ensureRun } from './store-plan.js';

const longestStem = 32;

function requirePrompt(prompt: string): void {
  const refuse = (what: string) => new Refusal('usage', `The prompt ${what}.`, 'For example: ashore do "Add a cart"');
  if (prompt === '') throw refuse('is empty');
  if (prompt.includes('\0')) throw refuse('holds a NUL character');
  if (Buffer.byteLength(prompt) > limits.promptBytes) throw refuse('is longer than the limit of 4 MB');
}

/** The prompt's first words, and a digest that tells apart two prompts that begin alike. */
function idOf(prompt: string): string {
  const words = prompt
    .slice(0, 1000)
    .toLowerCase()
    .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? ['task'];
  let stem = [...(words[0] ?? '')].slice(0, longestStem).join('');
  for (const word of words.slice(1, 5)) {
    if (stem.length + word.length >= longestStem) break;
    stem += `-${word}`;
  }
  return `${stem}-${digest(prompt).slice(0, 4)}`;
}

/** The same prompt is the same task, so it is not paid for twice. After a skip it is a new one. */
function freeIdOf(location: RunLocation, plan: Plan, prompt: string): string {
  const { tasks } = readStored(location).view;
  const isTaken = (id: string) =>
    is(tasks.get(id), 'skipped') || plan.tasks.some((task) => task.id === id && task.prompt?.trim() !== prompt);
  const [hash, stem] = [hashOf({ prompt }), idOf(prompt)];
  const delivered = ledgersOf(location).flatMap((ledger) => ledger.delivered);
  let id = delivered.findLast((each) => each.hash === hash && each.id.startsWith(stem))?.id ?? stem;
  for (let count = 2; isTaken(id); count++) id = `${stem}-${count}`;
  return id;
}

/** What to store for this request, unless it names no agent that the plan has. The caller holds the run's lock. */
export function addedTaskOf({ folder, origin }: RunLocation, plan: Plan, request: Of<'do'>): AddedTask {
  const { task: id, prompt } = request;
  const kept = addedTasksIn(folder).find((task) => task.id === id);
  const known = kept && asEdited(kept);
  if (known && known.written?.prompt !== prompt) throw busy(`Another task has just taken the id ${id}.`);
  if (request.agent !== undefined) requireAgent(plan, undefined, request.agent);
  const task = {
    id,
    prompt,
    agent: request.agent ?? known?.written?.agent,
    usualAgent: plan.agent ?? known?.usualAgent,
  };
  if (task.agent ?? task.usualAgent) return task;
  throw new Refusal(
    'usage',
    origin.detected ? 'No agent program was found on the PATH.' : 'The plan names no agent.',
    `Name one with --agent: ${[...Object.keys(plan.agents), ...programs].join(', ')}`,
  );
}

/** The plan as it would be with this task, which may be in it already under another agent. */
export const planWithTask = (plan: Plan, task: AddedTask) =>
  withAdded({ ...plan, tasks: plan.tasks.filter(({ id }) => id !== task.id) }, [task]);

/** Stores the task in a run that has no live engine, and creates that run if it is new. A refusal stores nothing. */
function addWithoutEngine(location: RunLocation, plan: Plan, request: Of<'do'>): Promise<void> {
  return withLock(location, 'brief', async () => {
    const task = addedTaskOf(location, plan, request);
    const next = await runnablePlan({ ...location, plan: async () => planWithTask(plan, task) });
    requireCompatiblePlan(location, next, readStored(location).view);
    await ensureRun(location, plan);
    await keepAddedTask(location.folder, task);
  });
}

/** Adds the prompt's task to the run, unless the run has it. */
export async function offerTask(
  location: RunLocation,
  { prompt: given, agent }: { prompt: string; agent?: string },
  warn: Warn,
): Promise<Addition> {
  const prompt = given.replaceAll('\r\n', '\n').trim();
  requirePrompt(prompt);
  const plan = await location.plan();
  const task = freeIdOf(location, plan, prompt);
  const isNew = !plan.tasks.some(({ id }) => id === task);
  if (location.held && isNew)
    throw new Refusal('plan', location.held.warning, 'Or bring back the version that the run works from.');
  const request = { type: 'do', by: await whoAmI(location.repository), task, prompt, agent } as const;
  if (await sendToEngine(location.locks, request, warn)) return { task, isNew, live: true };
  await addWithoutEngine(location, plan, request);
  return { task, isNew, live: false };
}
