import { limits } from '../limits.js';
import { nearestClause } from '../nearest.js';
import { Refusal } from '../refusal.js';
import { assemble } from './assemble.js';
import type { Format, ImportedPlan } from './format.js';
import { backlogMd } from './formats/backlog-md.js';
import { checklist } from './formats/checklist.js';
import { devlyn } from './formats/devlyn.js';
import { forge } from './formats/forge.js';
import { gsdPath } from './formats/gsd-path.js';
import { kiro } from './formats/kiro.js';
import { openSpec } from './formats/openspec.js';
import { ralph } from './formats/ralph.js';
import { specKit } from './formats/spec-kit.js';
import { taskMaster } from './formats/task-master.js';
import { badList, type Source } from './source.js';

/** The first format that recognises a source is used, so the most specific come first. */
export const formats = [ralph, taskMaster, devlyn, gsdPath, backlogMd, forge, specKit, openSpec, kiro, checklist];

export const formatNames = formats.map(({ name }) => name).toSorted();

export const formatOf = (source: Source) => formats.find((format) => format.recognises(source));

export function formatNamed(name: string): Format {
  const bare = (text: string) => text.toLowerCase().replace(/[^a-z]/g, '');
  const others: Record<string, Format> = { markdown: checklist, md: checklist, backlog: backlogMd, devlyncli: devlyn };
  const format =
    formats.find((each) => bare(each.name) === bare(name)) ?? new Map(Object.entries(others)).get(bare(name));
  if (format) return format;
  const message = `There is no format "${name}"${nearestClause(name, formatNames) || '.'}`;
  throw new Refusal('usage', message, `The formats are ${formatNames.join(', ')}.`);
}

export interface Conversion {
  plan: ImportedPlan;
  /** A name for the run, if the file's name is not distinctive. */
  name: string | undefined;
  /** How many finished items were left out. */
  finished: number;
  /** What could not be imported as written. */
  notices: string[];
}

export function convert(source: Source, format: Format, tag?: string): Conversion {
  const notices = new Set<string>();
  const options = { tag, notice: (text: string) => void notices.add(text) };
  const list = format.read(source, options);
  const { items, name, context, verify, baseMayFail } = list;
  if (items.length > limits.tasks) {
    throw badList(source, `${items.length} tasks are more than the limit of ${limits.tasks}`);
  }
  const tasks = assemble(list, options);
  if (tasks.length === 0) notices.add('No item is left to do.');
  return {
    plan: { ...(context && { context }), ...(verify?.length && { verify, baseMayFail }), tasks },
    name,
    finished: items.filter(({ state }) => state === 'done').length,
    notices: [...notices],
  };
}
