import { type Document, isMap, isSeq, parse, parseDocument, stringify, type YAMLSeq } from 'yaml';
import { droppedBy, type TaskEdit, withChange } from '../../plan/edit/task-edit.js';
import { messageOf, Refusal } from '../../plan/refusal.js';

// Edits the tasks in a plan file's text. Writing a whole YAML document again would re-wrap and re-indent what a person
// has laid out, so in the usual list only the task's own lines are touched.

function inJson(text: string, edits: TaskEdit[]): string {
  const plan = JSON.parse(text);
  const tasks = new Map([plan.tasks ?? []].flat().map((task) => [String(task.id), task]));
  for (const edit of edits) {
    if (edit.type === 'remove') tasks.delete(edit.id);
    else tasks.set(edit.id, withChange(tasks.get(edit.id) ?? {}, edit));
  }
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2;
  return `${JSON.stringify({ ...plan, tasks: [...tasks.values()] }, null, indent)}\n`;
}

const wide = { lineWidth: 0 };

/** As in the plan's reader, a scalar is the text that was typed, so `id: 007` is written back as it was. */
const documentOf = (text: string) => parseDocument(text, { schema: 'failsafe', customTags: ['null'] });
const nodeOf = (document: Document, value: unknown) =>
  document.createNode(parse(JSON.stringify(value), { schema: 'failsafe', customTags: ['null'] }));

/** Indents each line after the first. Only `\n` ends a line, since YAML takes U+2028 as text. */
const indented = (lines: string, width: number) => lines.replace(/\n(?=[^\n])/g, `\n${' '.repeat(width)}`);

const lineStart = (text: string, at: number) => text.lastIndexOf('\n', at - 1) + 1;

function listIn(document: Document): YAMLSeq {
  const tasks = document.get('tasks', true);
  const list = isSeq(tasks) ? tasks : document.createNode(isMap(tasks) ? [tasks] : []);
  document.set('tasks', list);
  return list;
}

function withAdditions(text: string, tasks: object[]): string {
  const document = documentOf(text);
  const list = listIn(document);
  if (!list.flow && list.range) {
    const [start, end] = list.range;
    const before = text.slice(0, end).replace(/(?<!\n)$/, '\n');
    const items = stringify(tasks, { ...wide, aliasDuplicateObjects: false });
    const width = start - lineStart(text, start);
    return before + ' '.repeat(width) + indented(items, width) + text.slice(end);
  }
  list.flow = false;
  for (const task of tasks) list.add(nodeOf(document, task));
  return document.toString(wide);
}

function withEdit(text: string, edit: TaskEdit): string {
  const document = documentOf(text);
  const list = listIn(document);
  const index = list.items.findIndex((item) => isMap(item) && item.get('id') === edit.id);
  const item = list.items[index];
  // Other tasks may take their keys from one that has an anchor.
  if (!isMap(item) || item.anchor) throw new Error('its entry has an anchor, or comes from one');
  if (edit.type === 'remove') list.delete(index);
  for (const key of droppedBy(edit)) item.delete(key);
  for (const [key, value] of Object.entries(edit.keys)) if (key !== 'id') item.set(key, nodeOf(document, value));
  const whole = document.toString(wide);

  const [start = 0, , end = 0] = item.range ?? [];
  const from = lineStart(text, start);
  const dash = text.slice(from, start);
  if (list.flow || !/^ *- +$/.test(dash) || list.items.length === 0 || /(^|\s)\*\S/.test(text.slice(start, end)))
    return whole;
  Object.assign(item, { commentBefore: undefined, spaceBefore: false });
  const lines = stringify(item, { ...wide, schema: 'failsafe', customTags: ['null'] });
  const own = edit.type === 'remove' ? '' : dash + indented(lines, dash.length);
  return text.slice(0, from) + own + text.slice(end);
}

function inYaml(given: string, edits: TaskEdit[]): string {
  let text = given;
  const additions: object[] = [];
  // Parsing is the slow part, so additions in a row share it.
  const flushed = () => (additions.length > 0 ? withAdditions(text, additions.splice(0)) : text);
  for (const edit of edits) {
    if (edit.type === 'add') additions.push({ id: edit.id, ...edit.keys });
    else text = withEdit(flushed(), edit);
  }
  return flushed();
}

export function editedText(text: string, edits: TaskEdit[], source: string): string {
  try {
    const written = (/\.json$/i.test(source) ? inJson : inYaml)(text.replaceAll('\r\n', '\n'), edits);
    return text.includes('\r\n') ? written.replaceAll('\n', '\r\n') : written;
  } catch (error) {
    const message = `The task cannot be edited in ${source}: ${messageOf(error)}.`;
    throw new Refusal('plan', message, 'Nothing was changed. Edit the file by hand.');
  }
}
