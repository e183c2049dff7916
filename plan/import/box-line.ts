/** A parsed check box line. */
export interface BoxLine {
  isDone: boolean;
  isOptional: boolean;
  /** The rest of the line. */
  text: string;
  /** The id that its text starts with: `T012`, `3` or `1.10`. */
  label: string | undefined;
  /** Its text after the label. */
  title: string;
  indent: number;
}

type Marked = Pick<BoxLine, 'isDone' | 'text'> & { isOptional?: boolean };

const bullet = String.raw`(?:[-*+•–]|\d{1,9}(?:\.\d{1,9}){0,5}[.)]?|[a-z][.)])`;
const mark = String.raw`(?:\\?\[(?:\s{0,3}|\s?[xX✓✔✅]\ufe0f?\s?|[-~/>!?*])\\?\]|[☐☑☒]\ufe0f?)`;
const tick = /[xX✓✔✅☑☒]/u;

const margin = /^([\s>]*)(#{1,6}\s+)?(.*)$/su;
const leading = new RegExp(String.raw`^(?:${bullet}\s*){0,2}?(\*{1,3}|_{1,3})?(${mark})(\\?\*(?=\s))?(.*)$`, 'su');
const bulleted = new RegExp(String.raw`^${bullet}\s(.*)$`, 'su');

/** What follows `[x]` when that is a link's text, or defines one. */
const linkRest = /^(\((?!P\))|\[(?![A-Z][A-Z\d]*\])|:\s*<?(\w+:\/\/|[./#]))/;

const labelPattern = /^(?:\*\*)?(T-?\d+(?:\.\d+)*[a-z]?|\d+(?:\.\d+)+[a-z]?|\d+(?=[.)]))[.):]?(?:\*\*)?:?(?:\s+|$)/;
const quantity =
  /^(?:\*\*)?\d+\.\d+(?:[xk]\s|\s+(?:[kKMGT]i?[Bb](?:ps)?|[kMG]?Hz|ms|s|px|r?em|[cmk]m|kg|x|%|(?:second|minute|hour|day|million|billion)s?|inch(?:es)?|percent|times)(?![\p{L}\d-]))/u;

/** Width in columns, with Markdown's tab stops. */
export const widthOf = (space: string) =>
  [...space].reduce((width, each) => (each === '\t' ? width + 4 - (width % 4) : width + 1), 0);

/** Whether `[ ]` stands anywhere in a line as a word of its own. */
export const showsOpenBox = (written: string) => /(?<![\p{L}\d\]])\[[ \u00a0]\]|☐/u.test(written);

function atStart(content: string): Marked | undefined {
  const [, emphasis, box, star, rest = ''] = leading.exec(content) ?? [];
  if (box === undefined || (!/\[\s+\\?\]/.test(box) && linkRest.test(rest))) return undefined;
  const closing = emphasis && new RegExp(String.raw`(?<!\s)${emphasis.replaceAll('*', '\\*')}(?![\p{L}\d])`, 'u');
  const text = (closing ? rest.replace(closing, '') : rest).replace(/^(:|\s*\|)/, '');
  return { isDone: tick.test(box), isOptional: star !== undefined, text };
}

/** A row with several boxes is finished when all of them are ticked. */
function inRow(content: string): Marked | undefined {
  if (!content.includes('|') || bulleted.test(content)) return undefined;
  const cells = content.split(/(?<!\\)\|/).map((cell) => ({ cell: cell.trim(), box: atStart(cell.trim()) }));
  const boxes = cells.flatMap(({ box }) => box ?? []);
  if (boxes.length === 0) return undefined;
  const [first = '', ...others] = cells.flatMap(({ cell, box }) => (box?.text ?? cell).trim() || []);
  const isId = /^(T-?)?\d[\d.]*$/.test(first);
  return {
    isDone: boxes.every(({ isDone }) => isDone),
    text: isId ? `${first.replace(/^\d+$/, '$&.')} ${others.join(' | ')}` : [first, ...others].join(' | '),
  };
}

/** Matches `- T001 [ ] Task` or `- Task [ ]`. An `[x]` there may be plain text, so it marks nothing done. */
function midLine(content: string): Marked | undefined {
  const text = bulleted.exec(content)?.[1] ?? '';
  const words = text
    .replace(/`[^`]*`/g, '')
    .trim()
    .split(/(?<!\[)\s+/);
  // In the middle of a sentence, `[ ]` is only being mentioned.
  const isPlaced = [words.slice(0, 4), words.slice(-2)].some((each) => showsOpenBox(each.join(' ')));
  return isPlaced && !/\[[xX]\]/.test(text) ? { isDone: false, text } : undefined;
}

export function boxOn(written: string): BoxLine | undefined {
  if (!/[[☐☑☒]/u.test(written)) return undefined;
  const [, space = '', hashes, content = ''] = margin.exec(written) ?? [];
  const marked = atStart(content) ?? inRow(content) ?? midLine(content);
  if (!marked) return undefined;
  const text = marked.text.replaceAll('\u00a0', ' ').trim();
  const [prefix = '', label] = (quantity.test(text) ? undefined : labelPattern.exec(text)) ?? [];
  const isBoldOpen = prefix.split('**').length === 2;
  return {
    text,
    label,
    title: isBoldOpen ? text.slice(prefix.length).replace('**', '') : text.slice(prefix.length),
    isDone: marked.isDone,
    isOptional: marked.isOptional ?? false,
    indent: hashes ? hashes.trim().length - 7 : widthOf(space),
  };
}
