import { z } from 'zod';
import { Refusal } from '../../refusal.js';
import { listed } from '../../warnings.js';
import { type Format, type Item, paragraphs, type ReadOptions, stateOf, withHeading } from '../format.js';
import { isJsonWith, parseJson, prose, texts, validated } from '../json.js';
import { folderOf, type Source, textAt } from '../source.js';

const common = {
  description: prose,
  details: prose,
  testStrategy: prose,
  acceptanceCriteria: prose,
  dependencies: texts,
};
const status = z.string().catch('pending');
const subtask = z.preprocess(
  (value) => (typeof value === 'string' ? { title: value } : value),
  z.object({ id: z.string().nullish(), title: prose, status, ...common, subtasks: prose }),
);
const task = z.object({ id: z.string(), title: z.string(), status, ...common, subtasks: z.array(subtask).nullish() });
const list = z.object({ tasks: z.array(task) });
const anyList = z.object({ tasks: z.array(z.object({ status }).catch({ status: '' })) });

type Task = z.output<typeof task>;

/** Picks the requested tag's list, else the active one, else master or the first. */
function chosenList(source: Source, { tag, notice }: ReadOptions): { tasks: Task[]; tag?: string } {
  const data = validated(source, z.record(z.string(), z.unknown()), parseJson(source));
  const tags = new Map(Object.entries(data).filter(([, value]) => anyList.safeParse(value).success));
  const isLegacy = Array.isArray(data.tasks) || tags.size === 0;
  if (isLegacy) tags.set('master', data);
  if (tag !== undefined && !tags.has(tag)) {
    throw new Refusal('usage', `There is no tag "${tag}".`, `The tags are ${listed([...tags.keys()])}.`);
  }
  const state = textAt(source.files, `${folderOf(folderOf(source.path))}/state.json`) ?? '';
  const active = /"currentTag"\s*:\s*"([^"]*)"/.exec(state)?.[1];
  const chosen = [tag, active, 'master', ...tags.keys()].find((each) => each !== undefined && tags.has(each)) ?? '';
  for (const [name, value] of tags) {
    const open = anyList.safeParse(value).data?.tasks.filter((each) => stateOf(each.status) === 'open').length;
    if (name !== chosen && open) {
      notice(`This is the tag "${chosen}". The tag "${name}" has ${open} more to do; import it with --tag ${name}.`);
    }
  }
  return { ...validated(source, list, tags.get(chosen)), tag: chosen };
}

function itemOf({ id, title, status, subtasks, ...task }: Task, { notice }: ReadOptions): Item {
  const steps = (subtasks ?? []).map((each, index) => ({ ...each, id: each.id ?? String(index + 1) }));
  const open = steps.filter((each) => stateOf(each.status) === 'open');
  const siblings = new Set(steps.map((each) => each.id));
  const fullId = (step: string) => (step.startsWith(`${id}.`) ? step : `${id}.${step}`);
  const isReopened = stateOf(status) === 'done' && open.length > 0;
  if (isReopened) notice(`${id} is marked as done, but is kept for its open subtasks.`);
  if (status.toLowerCase() === 'deferred') notice(`${id} is deferred, and is kept. Remove it if it should wait.`);
  const cancelled = steps.filter((each) => stateOf(each.status) === 'cancelled').map((each) => fullId(each.id));
  if (stateOf(status) === 'open' && cancelled.length > 0) notice(`Left out as cancelled: ${listed(cancelled)}.`);
  const stepTexts = open.map((step) =>
    paragraphs(
      `### ${fullId(step.id)} ${step.title.join(' ')}`,
      ...[step.description, step.details, step.acceptanceCriteria, step.testStrategy, step.subtasks].flat(),
    ),
  );
  return {
    id,
    title,
    state: isReopened ? 'open' : stateOf(status),
    parts: steps.map((each) => fullId(each.id)),
    needs: [...task.dependencies, ...open.flatMap((step) => step.dependencies.filter((need) => !siblings.has(need)))],
    mayNeedNoWork: steps.length > 0 && open.length === 0,
    prompt: paragraphs(
      title,
      ...task.description,
      withHeading('Details', paragraphs(...task.details)),
      withHeading('Acceptance criteria', paragraphs(...task.acceptanceCriteria)),
      withHeading('Test strategy', paragraphs(...task.testStrategy)),
      withHeading('Subtasks', paragraphs(...stepTexts)),
      open.length < steps.length && 'Finished subtasks are not listed. Do only what is still missing.',
    ),
  };
}

export const taskMaster: Format = {
  name: 'task-master',
  // An editor's tasks.json has a list of tasks too, but they have labels.
  recognises: (source) => isJsonWith(source, 'tasks', 'id', 'title'),
  read(source, options) {
    const { tasks, tag } = chosenList(source, options);
    return {
      name: tag === 'master' ? undefined : tag,
      items: tasks.map((each) => itemOf(each, options)),
      finishedElsewhere: tasks.flatMap(({ id, subtasks }) =>
        (subtasks ?? []).filter((step) => stateOf(step.status) !== 'open').map((step) => `${id}.${step.id}`),
      ),
    };
  },
};
