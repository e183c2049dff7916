import { isDeepStrictEqual } from 'node:util';
import { asEdited, type EditedTask, jobOf, type KeptTask, mentions, withAdded } from '../added.js';
import { fillTask } from '../fill.js';
import { findCycles } from '../graph.js';
import { limits } from '../limits.js';
import { nearestRemedy } from '../nearest.js';
import { parsePlan } from '../parse/index.js';
import { asWritten, type Plan, type Task } from '../plan.js';
import { Refusal } from '../refusal.js';
import { taskSchema, type WrittenTask } from '../schema/index.js';
import { listed } from '../warnings.js';
import { shownAs, withBarriers } from '../waves.js';
import { type TaskEdit, withChange } from './task-edit.js';

const correctIt = 'Nothing was changed. Correct the task, and try again.';

const asStored = (value: unknown): unknown => JSON.parse(JSON.stringify([value]));
const isSameData = (a: unknown, b: unknown) => isDeepStrictEqual(asStored(a), asStored(b));

/** Where a task stands in its plan decides these two keys. */
const isSameTask = (a: Task, b: Task | undefined) =>
  isSameData({ ...a, repeat: null, wave: a.wave ?? 1 }, { ...b, repeat: null, wave: b?.wave ?? 1 });

export const linksOf = ({ needs, supersedes }: Partial<Record<'needs' | 'supersedes', unknown>>) =>
  [needs ?? [], supersedes ?? []].flat().map(String);

/** A plan that is being edited. Each edit is checked by itself, so its cost does not grow with the plan. */
export class Draft {
  readonly tasks: Map<string, Task>;
  /** What the run would keep, if no edit went into a plan file. */
  readonly kept: Map<string, KeptTask>;
  readonly #settings: Plan;

  constructor(
    private readonly before: Plan,
    kept: readonly KeptTask[],
    private readonly run: { readPrompt(path: string): string; isFromSource(id: string): boolean },
  ) {
    this.tasks = new Map(before.tasks.map((task) => [task.id, task]));
    this.kept = new Map(kept.map((each) => [each.id, each]));
    const agents = { ...before.agents };
    for (const each of kept) for (const name in 'agents' in each ? each.agents : {}) delete agents[name];
    this.#settings = { ...before, agents, tasks: [] };
  }

  #filled(kept: EditedTask, written: WrittenTask): Task | undefined {
    const links = [...new Set(linksOf(written))].flatMap((id) => (id === kept.id ? [] : (this.tasks.get(id) ?? [])));
    return withAdded({ ...this.#settings, tasks: links }, [{ ...kept, written, over: undefined }]).tasks.at(-1);
  }

  /** What the run keeps of this task, unless the plan's own task has taken its place. */
  keptOf(id: string): EditedTask | undefined {
    const [task, kept] = [this.tasks.get(id), this.kept.get(id)];
    const edited = kept && asEdited(kept);
    if (!edited || !task) return edited?.written ? undefined : edited;
    return edited.written && isSameTask(task, this.#filled(edited, edited.written)) ? edited : undefined;
  }

  /** The task without the keys that it has from the plan's defaults. */
  #unfilled(task: Task): object {
    const { id, prompt, run, title, isUntitled, ...rest } = task;
    const usual = new Map(Object.entries(fillTask(taskSchema.parse({ id, run }), prompt, this.#settings, false)));
    const own = Object.entries(rest).filter(([key, value]) => !isSameData(value, usual.get(key)));
    return { id, prompt, run, title: isUntitled ? undefined : title, ...Object.fromEntries(own) };
  }

  /** Parses the task in a plan that has only the settings, and stand-ins for the tasks that it names. */
  #parsed(id: string, given: Record<string, unknown>, agents: object): WrittenTask {
    const named = [...new Set(linksOf(given))].flatMap((link) => (link === id ? [] : (this.tasks.get(link) ?? [])));
    const standIns = named.map((task) => ({ id: task.id, repo: task.repo, run: 'true', review: { by: [] } }));
    const settings = asWritten(this.#settings);
    const data = { ...settings, agents: { ...settings.agents, ...agents }, tasks: [given, ...standIns] };
    try {
      const options = { defaultName: settings.name, readPrompt: this.run.readPrompt };
      const [task] = parsePlan({ data, lineOf: () => undefined }, options).tasks;
      const { promptFile, ...written } = taskSchema.parse(given);
      return promptFile === undefined ? written : { ...written, prompt: task?.prompt };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const problems = error.problems.map(({ message }) => ({ message: message.replace(/^tasks\[0\]\./, '') }));
      throw new Refusal('plan', problems.map(({ message }) => message).join('\n'), correctIt, problems);
    }
  }

  #require(id: string): Task {
    const task = this.tasks.get(id);
    if (task) return task;
    const remedy = nearestRemedy(id, [...this.tasks.keys()], 'The status lists its tasks.');
    throw new Refusal('usage', `The plan has no task "${id}".`, remedy);
  }

  #remove(id: string, over: string | undefined): void {
    const dependents = [...this.tasks.values()].flatMap((task) => (linksOf(task).includes(id) ? task.id : []));
    if (dependents.length > 0)
      throw new Refusal(
        'plan',
        `"${id}" cannot be removed, since it is in the "needs" or "supersedes" of ${listed(dependents)}.`,
        'Nothing was changed. Change or remove those tasks first.',
      );
    this.tasks.delete(id);
    if (over === undefined) this.kept.delete(id);
    else this.kept.set(id, { id, written: null, over });
  }

  /** Returns false for an addition of a task that the plan has already, as when a request is repeated. */
  apply(edit: TaskEdit): boolean {
    const { type, id } = edit;
    if (!this.tasks.has(id) && this.run.isFromSource(id))
      throw new Refusal('usage', `"${id}" is a task of the plan's source.`, 'Change or withdraw it there.');
    const was = type === 'add' ? this.tasks.get(id) : this.#require(id);
    const kept = this.keptOf(id);
    const over = kept ? kept.over : jobOf(was);
    if (type === 'remove') {
      this.#remove(id, over);
      return true;
    }

    const earlier = type === 'change' ? kept : undefined;
    const base = type === 'change' && was ? (kept?.written ?? this.#unfilled(was)) : {};
    const offered = { ...earlier?.agents, ...edit.agents };
    const written = this.#parsed(id, withChange(base, edit), offered);
    const functions = [...new Set([...(earlier?.functions ?? []), ...edit.functions])].filter((command) =>
      mentions(written, command),
    );
    const agents = Object.entries(offered).filter(([, { command = '' }]) => functions.includes(command));
    const next: EditedTask = {
      ...{ id, written, over, usualAgent: this.before.agent ?? kept?.usualAgent },
      ...(functions.length > 0 && { functions, agents: Object.fromEntries(agents) }),
    };
    const task = this.#filled(next, written);
    if (!task || (type === 'add' && isSameTask(task, was))) return false;
    if (written.run === undefined && (written.agent ?? next.usualAgent) === undefined)
      throw new Refusal('plan', `No agent is named for ${id}.`, 'Set "agent" at the top of the plan, or on the task.');
    if (was && type === 'add')
      throw new Refusal(
        'plan',
        `duplicate id "${id}": the plan has another task with that id`,
        'Nothing was changed. Give this task another id, or use changeTask.',
      );
    this.tasks.set(id, task);
    this.kept.set(id, next);
    return true;
  }

  /** The plan after the edits, unless they make it invalid as a whole. */
  plan(): Plan {
    const tasks = [...this.tasks.values()];
    if (tasks.length > limits.tasks)
      throw new Refusal('plan', `A plan can have ${limits.tasks} tasks at most.`, 'Remove those that are delivered.');
    const graphs = {
      needs: withBarriers(tasks),
      supersedes: tasks.map(({ id, supersedes: needs }) => ({ id, needs })),
    };
    for (const [key, nodes] of Object.entries(graphs))
      for (const cycle of findCycles(nodes))
        throw new Refusal('plan', `cycle in ${key}: ${cycle.map(shownAs).join(' → ')}`, correctIt);
    const agents = { ...this.#settings.agents };
    for (const each of this.kept.values()) Object.assign(agents, 'agents' in each && each.agents);
    return { ...this.before, agents, tasks };
  }
}
