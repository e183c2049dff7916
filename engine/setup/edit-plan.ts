import { isAbsolute, relative, resolve } from 'node:path';
import { Document, isMap, isSeq, parseDocument, visit, type YAMLMap } from 'yaml';
import { z } from 'zod';
import type { Proposal } from '../../actors/setup/proposal.js';
import { expandHome } from '../../plan/home.js';
import { parsePlanText } from '../../plan/parse/document.js';
import { badPlan, Refusal } from '../../plan/refusal.js';
import { planSchema } from '../../plan/schema/index.js';
import { anyText, listOf } from '../../plan/schema/values.js';

type Keys = Record<string, unknown>;

const written = z.looseObject({ tasks: listOf(z.record(z.string(), z.unknown())).default([]) });
const writtenIn = (text: string) => written.parse(parsePlanText(text, 'plan').data);
const namesIn = (value: unknown) => listOf(anyText).catch([]).parse(value);
const itemsIn = (value: unknown) => [value ?? []].flat();

/** Another tool's task list can be run as it is, but a draft cannot be written into it. */
export function requireOwnFormat(text: string, shownAs: string): void {
  try {
    planSchema.parse(parsePlanText(text, shownAs).data);
  } catch {
    const remedy = `Make a plan of it first: ashore import ${shownAs} --out ashore.yaml`;
    throw new Refusal('usage', `${shownAs} is a task list, and not a plan that a draft could build on.`, remedy);
  }
}

/** Parses a plan for editing. Comments are kept, unless the plan has aliases, which an edit could leave dangling. */
function editable(text: string): Document {
  const document = parseDocument(text, { uniqueKeys: false });
  if (isMap(document.contents) && !document.has('tasks')) document.set('tasks', document.createNode([]));
  let isPlain = isMap(document.contents) && !document.contents.flow && isSeq(document.get('tasks'));
  visit(document, {
    Alias() {
      isPlain = false;
    },
    Scalar(_, node) {
      // Keep an id such as 007 as typed, or it would be printed as 7.
      if (typeof node.value === 'number' && String(node.value) !== node.source) node.value = node.source;
    },
  });
  return isPlain ? document : new Document(writtenIn(text), { aliasDuplicateObjects: false });
}

function nodeOf(document: Document, value: unknown) {
  const node = document.createNode(value, { aliasDuplicateObjects: false });
  visit(node, {
    Pair(_, { key, value: list }) {
      if (isSeq(list) && ['needs', 'files'].includes(String(key))) list.flow = true;
    },
  });
  return node;
}

export const printYaml = (document: Document) => document.toString({ lineWidth: 0, flowCollectionPadding: false });

/** Converts a plan from YAML to JSON if the file's name asks for that. */
export const inFormatOf = (file: string, yaml: string) =>
  file.endsWith('.json') ? `${JSON.stringify(parsePlanText(yaml, file).data, null, 2)}\n` : yaml;

/** Keeps `extends` right in a copy of the plan that goes from one folder to another. */
export function movedPlan(text: string, from: string, to: string): string {
  const named = writtenIn(text).extends;
  if (typeof named !== 'string' || from === to || isAbsolute(expandHome(named))) return text;
  const document = editable(text);
  document.set('extends', relative(to, resolve(from, named)));
  return printYaml(document);
}

/**
 * Replaces a plan's tasks. The proposal's `context`, `setup` and `verify` are used only where the plan has none.
 * `inherited` has the keys that it gets through `extends`.
 */
export function withTasks(settings: string, { tasks, ...proposed }: Proposal, agent: string, inherited: Keys): string {
  const document = editable(settings);
  const given = writtenIn(settings);
  // In a plan with tasks, these keys would tie the draft to the existing run.
  for (const key of given.tasks.length > 0 ? ['name', 'branch'] : []) document.delete(key);
  const gaps = Object.entries({ agent, ...proposed }).filter(
    ([key, value]) => value !== undefined && (given[key] ?? inherited[key]) === undefined,
  );
  const { contents } = document;
  if (isMap(contents)) {
    const at = contents.items.findIndex(({ key }) => String(key) === 'tasks');
    contents.items.splice(at, 0, ...gaps.map(([key, value]) => document.createPair(key, value)));
  }
  document.set('tasks', nodeOf(document, tasks));
  return printYaml(document);
}

/** The last part waits for the others, and inherits the whole task's checks and requirements. */
function splitTasks(whole: Keys, proposed: Keys[]): Keys[] {
  const { id, title, prompt, promptFile, run, needs, verify, requires, forbids, requirements, ...shared } = whole;
  if (proposed.length < 2 || proposed.some((part) => part.id === id))
    throw badPlan([{ message: `give two or more tasks, and none of them the id "${id}"` }]);
  const needed = new Set(proposed.flatMap((part) => namesIn(part.needs)));
  const leaves = proposed.filter((part) => !needed.has(String(part.id)));
  const ids = new Set(proposed.map((part) => String(part.id)));

  return proposed.map((part) => {
    const own = namesIn(part.needs);
    const isLast = part === leaves.at(-1);
    const before = [...own, ...(isLast ? leaves.slice(0, -1).map((each) => String(each.id)) : [])];
    const all = [...new Set([...(before.some((need) => ids.has(need)) ? [] : namesIn(needs)), ...before])];
    const inherited = Object.entries({ verify, requires, forbids })
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => [key, [...new Set([...itemsIn(part[key]), ...itemsIn(value)])]]);
    return {
      id: part.id,
      title: part.title,
      prompt: part.prompt,
      ...shared,
      ...part,
      ...(part.run !== undefined && { agent: undefined }),
      needs: all.length > 0 ? all : undefined,
      ...(isLast && { ...Object.fromEntries(inherited), requirements: requirements ?? part.requirements }),
    };
  });
}

/** Replaces one task with smaller ones. Tasks that needed or superseded it now name all of them. */
export function withSplit(text: string, id: string, proposal: Proposal, agent: string, inherited: Keys = {}): string {
  const document = editable(text);
  const plan = writtenIn(text);
  const index = plan.tasks.findIndex((task) => task.id === id);
  const whole = plan.tasks[index];
  const parts = splitTasks(
    { ...whole, ...((whole?.agent ?? plan.agent ?? inherited.agent) === undefined && { agent }) },
    proposal.tasks,
  );
  const list = document.get('tasks');
  if (!isSeq(list)) throw new Error('A plan that was read has no list of tasks.');

  const nodes = list.items.filter((item): item is YAMLMap => isMap(item));
  for (const [position, task] of plan.tasks.entries()) {
    for (const key of ['needs', 'supersedes'].filter((each) => namesIn(task[each]).includes(id))) {
      const names = namesIn(task[key]).flatMap((name) => (name === id ? parts.map((part) => part.id) : name));
      nodes[position]?.set(key, document.createNode(names, { flow: true }));
    }
  }
  // A plan is read as text, so an inherited `attempts: 2` would be printed in quotes.
  const asTyped = (part: Keys) =>
    Object.fromEntries(
      Object.entries(part).map(([key, value]) => [
        key,
        (value === whole?.[key] && nodes[index]?.get(key, true)) || value,
      ]),
    );
  list.items = nodes.flatMap((node, position) =>
    position === index ? parts.map((part) => nodeOf(document, asTyped(part))) : node,
  );
  return printYaml(document);
}
