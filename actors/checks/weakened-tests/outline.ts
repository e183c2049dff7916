import type { Language, Mark } from './language.js';
import type { Source } from './source.js';

export type Marks = Record<Mark, number>;

export interface Block {
  kind: 'file' | 'suite' | 'test' | 'helper';
  name: string;
  start: number;
  body: number;
  end: number;
  parent?: Block;
  marks: Marks;
}

const MARKS: Mark[] = ['disabled', 'conditional', 'focused', 'test', 'table'];
const LONGEST_HEADER = 1000;
const LONGEST_NAME = 200;

function block(kind: Block['kind'], name: string, start: number, body: number, end: number): Block {
  const marks = { disabled: 0, conditional: 0, focused: 0, test: 0, table: 0 };
  return { kind, name, start, body, end, marks };
}

export function bracesAfter({ code, skip }: Source, from: number): number | undefined {
  for (let at = from, steps = 0; at < code.length && steps < 200; at = skip(at), steps++) {
    if (code[at] === '{') return skip(at);
    if (';)]}'.includes(code.charAt(at))) break;
  }
  return undefined;
}

/** The last argument list of a chain, which in `it.each(rows)('title', run)` is the one with the title. */
function lastArguments({ code, skip }: Source, from: number): number {
  const link = /\s{0,80}(?:" *")?\(/y;
  let last = from;
  link.lastIndex = from;
  while (link.test(code)) {
    last = link.lastIndex - 1;
    link.lastIndex = skip(last);
  }
  return last;
}

function titleAt({ code, uncommented }: Source, from: number): string {
  const first = /^[\s(]*(?:(" *"?)|[\w$.:]*)/.exec(code.slice(from, from + LONGEST_NAME));
  const title = uncommented.slice(from, from + (first?.[0].length ?? 0)).replace(/^[\s(]+/, '');
  return (first?.[1] ? title.slice(1, -1) : title).replace(/\s+/g, ' ');
}

function findBlocks(source: Source, language: Language): Block[] {
  const { code } = source;
  const found = new Map<number, Block>();
  for (const kind of ['test', 'suite', 'helper'] as const) {
    const pattern = language.declares[kind];
    for (const match of pattern ? code.matchAll(pattern) : []) {
      const name = match.groups?.name;
      let from = match.index + match[0].length;
      let end: number | undefined;
      if (language.blocks === 'indentation') end = source.dedent(match.index);
      else if (name) end = bracesAfter(source, from);
      else {
        from = lastArguments(source, from);
        end = source.skip(from);
        const head = code.slice(from, Math.min(end, from + LONGEST_NAME));
        if (!/^\(\s*"|=>|\bfunction\b/.test(head)) continue;
      }
      if (end === undefined || found.has(match.index)) continue;
      const header = language.body.exec(code.slice(from, Math.min(end, from + LONGEST_HEADER)));
      const body = header ? from + header.index + header[0].length : from;
      found.set(match.index, block(kind, name ?? titleAt(source, from), match.index, body, end));
    }
  }
  return [...found.values()].sort((a, b) => a.start - b.start);
}

function markLeading(code: string, blocks: Block[], language: Language): void {
  for (const mark of MARKS) {
    const pattern = language.leading[mark];
    let index = 0;
    for (const match of pattern ? code.matchAll(pattern) : []) {
      while ((blocks[index]?.start ?? code.length) < match.index) index++;
      const next = blocks[index];
      if (!next) break;
      next.marks[mark]++;
      if (mark === 'test' && next.kind === 'helper') next.kind = 'test';
    }
  }
}

/** Finds a file's suites, tests and helpers in source order. Each inherits the marks of the blocks around it. */
export function outline(source: Source, language: Language) {
  const { code } = source;
  const file = block('file', '', 0, 0, code.length);
  const declared = findBlocks(source, language);
  markLeading(code, declared, language);

  const blocks: Block[] = [];
  const blockIndexes = new Int32Array(code.length);
  const open: { block: Block; index: number }[] = [];
  let filled = 0;
  const advanceTo = (at: number) => {
    for (let top = open.at(-1); top && top.block.end <= at; top = open.at(-1)) {
      blockIndexes.fill(top.index, filled, top.block.end);
      filled = Math.max(filled, top.block.end);
      open.pop();
    }
    blockIndexes.fill(open.at(-1)?.index ?? -1, filled, at);
    filled = at;
  };
  for (const next of declared) {
    advanceTo(next.start);
    next.parent = open.at(-1)?.block ?? file;
    // A function or class declared inside a test is part of that test.
    if (next.parent.kind === 'test' && (next.kind === 'helper' || !language.subtests)) continue;
    open.push({ block: next, index: blocks.push(next) - 1 });
  }
  advanceTo(code.length);
  const blockAt = (at: number) => blocks[blockIndexes[at] ?? -1] ?? file;

  for (const mark of MARKS) {
    const pattern = language.enclosed[mark];
    for (const match of pattern ? code.matchAll(pattern) : []) blockAt(match.index).marks[mark]++;
    for (const { marks, parent } of blocks) marks[mark] += parent?.marks[mark] ?? 0;
  }
  return { file, blocks, blockAt };
}
