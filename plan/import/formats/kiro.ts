import { z } from 'zod';
import { limits } from '../../limits.js';
import { Refusal } from '../../refusal.js';
import { boxList, itemsByBox, outermost } from '../box-items.js';
import { type Box, type Boxes, labelsOf, parseBoxes, scanBoxes } from '../boxes.js';
import type { Format, Item, ReadOptions } from '../format.js';
import { parseJson, texts, validated } from '../json.js';
import { badList, type Source } from '../source.js';

const graph = z.object({ waves: z.array(z.object({ tasks: texts })) });

/** Children are often not indented, so nest them by their numbers. */
function nestByNumber({ boxes }: Boxes): void {
  const latest = new Map<string, Box>();
  for (const box of boxes) {
    if (box.label === undefined) continue;
    box.parent ??= latest.get(box.label.replace(/\.?[^.]*$/, ''));
    latest.set(box.label, box);
  }
}

/** The wave of each id that the "Task Dependency Graph" lists. */
function wavesIn(source: Source, { verbatim }: Boxes, { notice }: ReadOptions): Map<string, number> {
  const block = verbatim.find(({ kind, text }) => kind === 'code' && /^\s*\{/.test(text) && /"waves"\s*:/.test(text));
  try {
    const { waves } = block ? validated(source, graph, parseJson(source, block.text)) : { waves: [] };
    return new Map(waves.flatMap(({ tasks }, wave) => tasks.map((id) => [id, wave])));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    notice(`The waves cannot be read, so the tasks keep the file's order (${error.message}).`);
    return new Map();
  }
}

/** Groups the items into ordered stages. An item in no wave, such as a checkpoint, follows all items above it. */
function stagesOf(items: Item[], waves: Map<string, number>): Item[][] {
  const stages = new Map<number, Item[]>();
  let latest = -1;
  for (const item of items) {
    const stage = waves.get(item.id) ?? latest + 1 / (items.length + 1);
    latest = Math.max(latest, stage);
    stages.get(stage)?.push(item) ?? stages.set(stage, [item]);
  }
  return [...stages].sort(([a], [b]) => a - b).map(([, together]) => together);
}

/** For waves that interleave the children of several tasks: each child is an item, with its parent's prompt. */
function itemsByLeaf(document: Boxes, waves: Map<string, number>): Item[] {
  const isListed = (box: Box) => !box.isDone && waves.has(box.label ?? '');
  const parents = new Set(document.boxes.filter(isListed).map((box) => outermost(box, isListed).parent));
  for (const parent of parents) parents.add(parent?.parent);
  const items = itemsByBox(document, (box) => outermost(box, (outer) => !outer.isDone && !parents.has(outer)));
  const labels = new Set([...parents].map((parent) => parent?.label));
  const [wholes, leaves] = [items.filter(({ id }) => labels.has(id)), items.filter(({ id }) => !labels.has(id))];
  const childless = wholes.filter((whole) => {
    const children = leaves.filter(({ id, state }) => state === 'open' && id.startsWith(`${whole.id}.`));
    for (const child of whole.state === 'open' ? children : []) {
      const [prompt = '', mention] = [child.prompt, `\n\nThis is part of: ${whole.title}`];
      child.prompt = `${prompt.endsWith(mention) ? prompt.slice(0, -mention.length) : prompt}\n\nThis is part of: ${whole.prompt}`;
      child.parts?.push(whole.id);
    }
    return children.length === 0;
  });
  return [...leaves, ...childless];
}

export const kiro: Format = {
  name: 'kiro',
  recognises({ path, text = '' }) {
    const boxes = scanBoxes(text);
    if (path.includes('/.kiro/')) return boxes.length > 0;
    const labels = new Set(labelsOf(boxes));
    const hasChildren = [...labels].some((label) => label.includes('.') && labels.has(label.split('.')[0] ?? ''));
    return hasChildren || (labels.size > 0 && /^# Implementation Plan|_Requirements:|"waves"/m.test(text));
  },
  read(source, options) {
    const document = parseBoxes(source, options);
    nestByNumber(document);
    const waves = wavesIn(source, document, options);
    const inFileOrder = document.boxes.flatMap(({ label, isDone }) => (isDone ? [] : (waves.get(label ?? '') ?? [])));
    const documents = ['requirements.md', 'bugfix.md', 'design.md'];
    const list = boxList(source, document, itemsByBox(document), documents, options);
    if (inFileOrder.every((wave, index) => wave >= (inFileOrder[index - 1] ?? 0))) {
      if (waves.size > 0) options.notice("The file's order satisfies its waves, so the tasks run one after another.");
      return list;
    }

    const split = itemsByLeaf(document, waves);
    const items = split.filter(({ state }) => state === 'open');
    const stages = stagesOf(items, waves);
    const edges = stages.reduce((sum, stage, index) => sum + stage.length * (stages[index - 1]?.length ?? 0), 0);
    if (edges > limits.tasks) throw badList(source, `its waves make more edges than the limit of ${limits.tasks}`);
    const staged = stages.flatMap((stage, index) =>
      stage.map((item) => ({ ...item, needs: [...item.needs, ...(stages[index - 1] ?? []).map(({ id }) => id)] })),
    );
    return { ...list, isSequence: false, items: [...split.filter(({ state }) => state !== 'open'), ...staged] };
  },
};
