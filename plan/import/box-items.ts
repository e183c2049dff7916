import { listed } from '../warnings.js';
import { type Box, type Boxes, labelsOf, openText } from './boxes.js';
import { type Item, paragraphs, type ReadOptions, type TaskList } from './format.js';
import { linesOf, sectionsOf } from './markdown.js';
import { addsNoWork, asksNoChange } from './no-change.js';
import { exists, folderOf, nameOf, type Source } from './source.js';

// Check boxes become items in one of two ways: one item per outermost box, or one per section.

const slugOf = (text: string) =>
  text
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu)
    ?.slice(0, 5)
    .join('-') ?? 'task';

/** Ids in parentheses are ignored: they are remarks, and may name a task that runs in parallel. */
const statedNeeds = (text: string) =>
  [...text.matchAll(/(?:\*\*Depends on:?\*\*:?|_Depends:)(.*)/gi)].flatMap(
    ([, ids = '']) => ids.replace(/\([^()]*\)/g, '').match(/(?<![\w.])(?:T-?)?\d+(?:\.\d+)*[a-z]?/g) ?? [],
  );

/** Whether none of the open boxes on these lines asks for a change, in its title or below it. */
const askNoChange = ({ boxAt, lines }: Boxes, wanted: number[]) =>
  wanted.every((line) => {
    const box = boxAt[line];
    if (!box || box.isDone) return true;
    return box.line === line ? asksNoChange(box.title) : addsNoWork(lines[line] ?? '');
  });

export function outermost(box: Box, isWanted: (box: Box) => boolean = () => true): Box {
  let found = box;
  for (let outer = box.parent; outer; outer = outer.parent) if (isWanted(outer)) found = outer;
  return found;
}

/** An open box under a finished one is an item of its own. */
function outermostOpen(box: Box): Box {
  const head = outermost(box, ({ isDone }) => !isDone);
  return head.isDone ? outermost(box) : head;
}

/** Groups the boxes by `headOf`, and makes one item of each group. */
export function itemsByBox(document: Boxes, headOf = outermostOpen): Item[] {
  const { boxes, boxAt, lines } = document;
  const groups = new Map<Box, { members: Box[]; own: number[]; heading?: string }>();
  const headings = new Map(document.headings.map((heading) => [heading.line, heading]));
  let heading: string | undefined;
  for (const [line, box] of boxAt.entries()) {
    const here = headings.get(line);
    if (here && !box) heading = here.depth > 1 ? here.text : undefined;
    if (!box) continue;
    const group = groups.get(headOf(box)) ?? { members: [], own: [], heading };
    groups.set(headOf(box), group);
    group.own.push(line);
    if (box.line === line) group.members.push(box);
  }

  return boxes.flatMap((box) => {
    const { members = [], own = [], heading } = groups.get(box) ?? {};
    if (members.length === 0) return [];
    const otherLines = own.filter((line) => line !== box.line);
    const details = openText(document, otherLines);
    const title = box.title.replace(/^(\(P\)|\[P\])\s+/, '') || details.split('\n', 1)[0] || box.text;
    const within = box.parent?.title ?? (/^(tasks|to ?-?do)$/i.test(heading ?? '') ? undefined : heading);
    const parts = members.filter((each) => each !== box);
    const allPartsDone = parts.length > 0 && parts.every(({ isDone }) => isDone);
    const isBare = own.every((line) => line === box.line || lines[line]?.trim() === '');
    return {
      id: box.label ?? slugOf(title),
      title,
      state: box.isDone ? 'done' : 'open',
      needs: statedNeeds(details),
      parts: labelsOf(parts),
      allowEmpty: askNoChange(document, own) || undefined,
      mayNeedNoWork: allPartsDone || box.isOptional,
      prompt: paragraphs(
        // A wrapped first line must stay in one piece.
        isBare || /^(\W|\d+[.)])/.test(details) ? paragraphs(title, details) : `${title}\n${details}`,
        allPartsDone && 'Its listed steps are finished. Do only what is still missing.',
        within && `This is part of: ${within}`,
      ),
    };
  });
}

/** One item per section that has boxes. `pattern` matches a section's heading and captures its number. */
export function itemsBySection(document: Boxes, pattern: RegExp, idOf: (number: string) => string): Item[] {
  const depth = document.headings.reduce(
    (least, each) => (pattern.test(each.text) ? Math.min(least, each.depth) : least),
    7,
  );
  if (depth === 7) return itemsByBox(document);
  const sections = sectionsOf(document, depth);
  const top = { line: 0, end: sections[0]?.line ?? 0, heading: { text: 'First steps', end: 0 } };
  return [top, ...sections].flatMap(({ heading, line, end }) => {
    const boxes = linesOf({ line, end }).flatMap((at) => {
      const box = document.boxAt[at];
      return box?.line === at ? box : [];
    });
    if (boxes.length === 0) return [];
    const open = boxes.filter(({ isDone }) => !isDone);
    const text = openText(document, linesOf({ line: heading.end, end }));
    const number = pattern.exec(heading.text)?.[1];
    return {
      id: number === undefined ? slugOf(heading.text) : idOf(number),
      title: heading.text,
      state: open.length > 0 ? 'open' : 'done',
      needs: statedNeeds(text),
      parts: labelsOf(boxes),
      allowEmpty: askNoChange(document, linesOf({ line, end })) || undefined,
      prompt: paragraphs(heading.text, text, open.length < boxes.length && 'Finished items are not listed.'),
    };
  });
}

/** Wraps the items as a task list. `documents` names the files that the list's tool keeps beside it. */
export function boxList(
  source: Source,
  document: Boxes,
  items: Item[],
  documents: string[],
  options: ReadOptions,
): TaskList {
  const { files, path } = source;
  const deferred = document.boxes.filter(({ isDone, text }) => !isDone && /\b(SKIPPED|DEFERRED)\b/.test(text));
  if (deferred.length > 0) {
    const names = deferred.map(({ label, line }) => label ?? `line ${line + 1}`);
    options.notice(`Kept, although marked as skipped or deferred: ${listed(names)}.`);
  }
  const beside = documents.map((name) => `${folderOf(path)}/${name}`).filter((each) => exists(files, each));
  const headings = new Set(document.headings.flatMap(linesOf));
  const hasProse = document.lines.some(
    (text, line) => !document.boxAt[line] && !headings.has(line) && /\p{L}/u.test(text),
  );
  const background = [...beside, ...(hasProse ? [path] : [])].map((each) => files.shown(each));
  const isOfFeature = documents.length > 0 && nameOf(path) === 'tasks.md' && folderOf(path) !== files.root;
  return {
    items,
    isSequence: true,
    finishedElsewhere: labelsOf(document.boxes.filter(({ isDone }) => isDone)),
    name: isOfFeature ? nameOf(folderOf(path)) : undefined,
    context:
      background.length > 0
        ? `For background, read ${background.join(', ')}. Do only your own task, and tick no box in the task list.`
        : undefined,
  };
}
