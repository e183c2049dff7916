import type { Language } from './language.js';
import type { Block } from './outline.js';
import type { Source } from './source.js';

/** What may stop a runner from reaching a block's statements. */
export interface Reach {
  /** How many of the block and its enclosing suites return early. */
  earlyReturns: number;
  /** The enclosing class, if it runs only through a subclass. */
  abstractClass: string | undefined;
}

const GUARDED_RETURN =
  /^(?:" *"\s*)?(?:if\b[^\n]{0,160}?(?:[{:]\s*|\)\s*))?(?:return|next)(?: Ok\(\(\)\)| None| undefined)? *(?:[;}\n]|(?:if|unless)\b)/;

function firstStatement(code: string, { body, end }: Block): number {
  return body + Math.max(0, code.slice(body, Math.min(end, body + 1000)).search(/\S/));
}

function opensWithReturn(code: string, block: Block): boolean {
  const first = firstStatement(code, block);
  return GUARDED_RETURN.test(code.slice(first, Math.min(block.end, first + 300)));
}

/** Maps each block to its first top-level `return`. */
export function findExits({ code, indent }: Source, blockAt: (at: number) => Block): Map<Block, number> {
  const exits = new Map<Block, number>();
  for (const { index } of code.matchAll(/^[ \t]*return(?: Ok\(\(\)\))?;?[ \t]*$/gm)) {
    const holder = blockAt(index);
    if (!exits.has(holder) && indent(index) === indent(firstStatement(code, holder))) exits.set(holder, index);
  }
  return exits;
}

export function basesIn(code: string, { classes }: Language): string[] {
  return classes ? [...code.matchAll(classes.bases)].flatMap(({ groups }) => groups?.names?.match(/\w+/g) ?? []) : [];
}

export function reachIn(
  code: string,
  blocks: Block[],
  exits: Map<Block, number>,
  { classes }: Language,
): (block: Block) => Reach {
  const abstract = new Set(classes ? Array.from(code.matchAll(classes.abstract), ({ groups }) => groups?.name) : []);
  const guarded = new Set(blocks.filter((block) => block.kind === 'suite' && opensWithReturn(code, block)));
  const inherited = new Map<Block, Reach>();
  const around = (block: Block) => inherited.get(block) ?? { earlyReturns: 0, abstractClass: undefined };
  // A parent comes before its children.
  for (const block of blocks) {
    const { parent, start } = block;
    if (!parent) continue;
    const reach = { ...around(parent) };
    if (parent.kind === 'suite') {
      if (guarded.has(parent) || (exits.get(parent) ?? start) < start) reach.earlyReturns++;
      if (abstract.has(parent.name)) reach.abstractClass = parent.name;
    }
    inherited.set(block, reach);
  }
  return (block) => {
    const reach = around(block);
    return { ...reach, earlyReturns: reach.earlyReturns + Number(opensWithReturn(code, block)) };
  };
}
