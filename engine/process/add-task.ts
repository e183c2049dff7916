import { readFileSync, realpathSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { isMap, isSeq, parse, parseDocument, stringify } from 'yaml';
import { withAdded } from '../../plan/added.js';
import { limits } from '../../plan/limits.js';
import { Refusal } from '../../plan/refusal.js';
import { addedTasksIn } from '../locate/added-tasks.js';
import { type PlanOptions, parseSource, readText } from '../locate/plan-file.js';
import type { RunLocation } from '../locate/run-location.js';
import { readStored } from '../observe/stored-run.js';
import { requireAgents, requireCompatiblePlan } from './preflight.js';

function inJson(text: string, task: object): string {
  const plan = JSON.parse(text);
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2;
  return `${JSON.stringify({ ...plan, tasks: [plan.tasks ?? [], task].flat() }, null, indent)}\n`;
}

function inYaml(text: string, task: object): string {
  // As in the plan's reader, a scalar is the text that was typed, so `id: 007` is written back as it was.
  const document = parseDocument(text, { schema: 'failsafe', customTags: ['null'] });
  const tasks = document.get('tasks', true);
  const item = stringify([task], { lineWidth: 0 });
  if (isSeq(tasks) && !tasks.flow && tasks.range) {
    // The usual case. Writing the whole document again would re-wrap and re-indent what a person has laid out.
    const [start, end] = tasks.range;
    const indent = ' '.repeat(start - text.lastIndexOf('\n', start) - 1);
    const before = text.slice(0, end).replace(/(?<!\n)$/, '\n');
    return before + item.replace(/^(?=.)/gm, indent) + text.slice(end);
  }
  const list = isSeq(tasks) ? tasks : document.createNode(isMap(tasks) ? [tasks] : []);
  list.flow = false;
  list.add(document.createNode(parse(item, { schema: 'failsafe' })[0]));
  document.set('tasks', list);
  return document.toString({ lineWidth: 0 });
}

function withTask(text: string, task: object, source: string): string {
  const written = (/\.json$/i.test(source) ? inJson : inYaml)(text.replaceAll('\r\n', '\n'), task);
  return text.includes('\r\n') ? written.replaceAll('\n', '\r\n') : written;
}

/** Appends a task to the plan file. The file is replaced in one step, and only by a plan that can go on with the run. */
export async function addTask(location: RunLocation, task: object, options: PlanOptions): Promise<void> {
  const { source } = location.origin;
  if (source === null || !/\.(ya?ml|json)$/i.test(source)) {
    const remedy = 'Turn it into a plan file first: ashore import <list> --out ashore.yaml';
    throw new Refusal('usage', 'A task can be added only to a plan in a YAML or JSON file.', remedy);
  }
  if (location.held)
    throw new Refusal('plan', location.held.warning, 'Or bring back the version that the run works from.');
  const path = resolve(location.repository.root, source);
  for (;;) {
    const before = readText(path, source, limits.planBytes);
    const bytes = readFileSync(path);
    await parseSource({ path, shownAs: source, text: before }, options);
    const text = withTask(before, task, source);
    const written = await parseSource({ path, shownAs: source, text }, options);
    const plan = withAdded(written, addedTasksIn(location.folder));
    await requireAgents(plan, location);
    requireCompatiblePlan(location, plan, readStored(location).view);
    // Someone else may have written to the file while the new version was being checked.
    if (!readFileSync(path).equals(bytes)) continue;
    const file = realpathSync(path);
    const draft = `${file}.${process.pid}.new`;
    writeFileSync(draft, text, { mode: statSync(file).mode });
    return renameSync(draft, file);
  }
}
