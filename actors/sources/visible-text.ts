import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';

// What a forge's page shows of a Markdown text. Where forges differ, or the HTML is malformed, the text is left out.

/** Unicode's tag characters, which no font shows and a model reads as text. */
export const withoutTagCharacters = (text: string) => text.replace(/[\u{E0000}-\u{E007F}]/gu, '');

const ignorable = /\p{Default_Ignorable_Code_Point}/u;

export const withoutInvisibleCharacters = (text: string) =>
  text.replace(/&#(x[\da-f]{1,6}|\d{1,7});|[^ -~]/giu, (found, code?: string) => {
    const character = code ? String.fromCodePoint(Math.min(Number(`0${code}`), 0x10ffff)) : found;
    return ignorable.test(character) ? '' : found;
  });

/** A table drops the cells that a row has beyond its heading. */
function withoutExtraCells(text: string): string {
  let columns = Infinity;
  const lines = text.split('\n').map((line) => {
    if (line.trim() === '') columns = Infinity;
    const isRule = /^[-|:>\s]*$/.test(line) && /[|:]/.test(line);
    if (isRule) columns = Math.min(columns, line.match(/-+/g)?.length ?? Infinity);
    const cells = line.split(/(?<!\\)\|/);
    const most = columns + (/^[>\s]*\|/.test(line) ? 1 : 0);
    return cells.length > most ? `${cells.slice(0, most).join('|')}|` : line;
  });
  return lines.join('\n');
}

/** Code in these languages is drawn, and its source is not shown. */
const drawn = /^(math|mermaid|geojson|topojson|stl)$/i;

const attribute = String.raw`\s+[a-z_:][\w.:-]*(?:\s*=\s*(?:[^\s"'=<>\x60]+|'[^']*'|"[^"]*"))?`;

const isVoid = /^(br|hr|img|input|source|wbr)$/;
const hidesContent =
  /^<(script|style|template|title|textarea|iframe|frame|frameset|object|noembed|noframes|noscript|nostyle|video|audio|canvas|svg|math|select|datalist|dialog|rp)\b|\s(hidden|style|class|color)\b/i;

/** Leaves out comments, tags, and the elements that hide their content. Every `<` in the text must belong to HTML. */
function withoutHtml(text: string): string {
  const html = new RegExp(
    // The last alternative takes all that follows a tag which a browser might read in another way.
    String.raw`<!--[\s\S]*?(?:-->|$)|<(/?)([a-z][a-z\d-]*)(?:${attribute})*\s*/?>|<[a-z/!?][\s\S]*`,
    'gi',
  );
  let [shown, from] = ['', 0];
  let hiding: { name: string; depth: number } | undefined;
  for (const { 0: tag, 1: closes, 2: written = '', index } of text.matchAll(html)) {
    const name = written.toLowerCase();
    if (!hiding) shown += text.slice(from, index) + (name === 'br' ? '\n' : '');
    from = index + tag.length;
    if (hiding?.name === name) hiding.depth += closes ? -1 : 1;
    else if (!hiding && name && !closes && !isVoid.test(name) && hidesContent.test(tag)) hiding = { name, depth: 1 };
    if (hiding?.depth === 0) hiding = undefined;
  }
  return hiding ? shown : shown + text.slice(from);
}

/** A footnote is not shown unless it is referred to. A formula can hide text behind a command or a comment. */
const footnoteOrFormula = /\[\^[^\]\s]+\]:[\s\S]*?(?=\n\n\S|$)|\$\$[^$]*\$\$|\$(?=[^$\n]*[\\%])[^$\n]*\$/g;

/** The text must have no NUL character, since that marks the parts which are shown as they are. */
export function visibleTextOf(markdown: string): string {
  const text = withoutExtraCells(markdown);
  const literals: string[] = [];
  const literal = (part: string) => `\0${literals.push(part) - 1}\0`;
  const prose = (part: string) => part.replace(/[<>]/g, literal);

  function partOf(node: Nodes): string {
    const [start, end] = spanOf(node);
    const source = text.slice(start, end);
    switch (node.type) {
      case 'html':
        return source;
      case 'definition':
        return node.identifier.startsWith('^') ? prose(source) : '';
      case 'image':
      case 'imageReference':
        return '';
      case 'inlineCode':
        return text[start - 1] === '$' ? source : literal(source);
      case 'code': {
        const language = /^[\w+#-]{1,12}$/.test(node.lang ?? '') ? node.lang : '';
        if (drawn.test(node.lang ?? '')) return '';
        return (node.lang ? source.replace(/^([`~]+).*/, `$1${language}`) : source).replace(/\S[\s\S]*/, literal);
      }
      case 'link':
      case 'linkReference':
        return node.children.map(partOf).join('');
      default: {
        let [shown, from] = ['', start];
        for (const child of 'children' in node ? node.children : []) {
          shown += prose(text.slice(from, spanOf(child)[0])) + partOf(child);
          from = spanOf(child)[1];
        }
        return shown + prose(text.slice(from, end));
      }
    }
  }
  const shown = withoutHtml(partOf(fromMarkdown(text))).replace(footnoteOrFormula, '');
  return withoutInvisibleCharacters(shown.replace(/\0(\d+)\0/g, (_, index) => literals[index] ?? ''));
}

const spanOf = ({ position }: Nodes) => [position?.start.offset ?? 0, position?.end.offset ?? 0] as const;
