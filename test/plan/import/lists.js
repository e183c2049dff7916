import { convert, formatNamed, formatOf } from '../../../dist/plan/import/index.js';
import { sourceAt } from '../../../dist/plan/import/source.js';
import { planText } from '../../../dist/plan/import/write.js';
import { parsePlanText } from '../../../dist/plan/parse/document.js';
import { parsePlan } from '../../../dist/plan/parse/index.js';

/** A repository in memory, from paths to text. */
export function filesOf(tree) {
  const texts = new Map(
    Object.entries(tree).map(([path, text]) => [
      `/repo/${path}`,
      typeof text === 'string' ? text : JSON.stringify(text),
    ]),
  );
  const below = (folder) => [...texts.keys()].filter((path) => path.startsWith(`${folder}/`));
  return {
    root: '/repo',
    shown: (path) => path.replace('/repo/', ''),
    read: (path) => texts.get(path),
    list: (folder) => [...new Set(below(folder).map((path) => /[^/]*\/?/.exec(path.slice(folder.length + 1))[0]))],
  };
}

/** Imports a path of the tree, by default its first. The resulting YAML must be a valid plan. */
export function imported(tree, { path = Object.keys(tree)[0], from, tag } = {}) {
  const source = sourceAt(filesOf(tree), `/repo/${path}`);
  const format = from ? formatNamed(from) : formatOf(source);
  const { plan, ...rest } = convert(source, format, tag);
  const text = planText(plan, path, rest.notices);
  return {
    ...{ ...plan, ...rest, text, format: format.name },
    checked: parsePlan(parsePlanText(text, 'ashore.yaml'), { defaultName: 'work' }),
    edges: plan.tasks.map(({ id, needs }) => [id, ...needs].join(' < ')),
    task: (id) => plan.tasks.find((task) => task.id === id),
  };
}

export const lines = (...all) => `${all.join('\n')}\n`;
