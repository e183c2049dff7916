import type { ElementContent, RootContent } from 'hast';
import { common, createLowlight } from 'lowlight';
import type { Row } from '../../inspector/protocol.js';

const lowlight = createLowlight(common);

/** A grammar may take very long over a generated file's line. */
const longestLine = 1000;

function languageOf(path: string): string | undefined {
  const name = path.toLowerCase().split(/[/.]/).at(-1) ?? '';
  return lowlight.registered(name) ? name : undefined;
}

/** Splits coloured text into lines. A comment or a string that spans lines keeps its colour on each. */
function linesOf(nodes: RootContent[]): ElementContent[][] {
  const lines: ElementContent[][] = [[]];
  function add(node: RootContent, classes: string): void {
    if (node.type === 'element')
      for (const child of node.children) add(child, [node.properties.className].flat().join(' '));
    if (node.type !== 'text') return;
    for (const [index, value] of node.value.split('\n').entries()) {
      if (index > 0) lines.push([]);
      const text = { type: 'text', value } as const;
      if (value)
        lines
          .at(-1)
          ?.push(
            classes ? { type: 'element', tagName: 'span', properties: { class: classes }, children: [text] } : text,
          );
    }
  }
  for (const node of nodes) add(node, '');
  return lines;
}

/** Colours each hunk as it was and as it is. A row that gets no colour is not in the result. */
export function coloured(path: string, rows: Row[]): Map<Row, ElementContent[]> {
  const [language, result] = [languageOf(path), new Map<Row, ElementContent[]>()];
  if (!language) return result;
  const hunks: Row[][] = [[]];
  for (const row of rows) {
    if (row.sign === '@') hunks.push([]);
    else if (row.text.length <= longestLine) hunks.at(-1)?.push(row);
  }
  for (const hunk of hunks) {
    for (const sign of ['-', '+']) {
      const side = hunk.filter((row) => row.sign === sign || row.sign === ' ');
      const lines = linesOf(lowlight.highlight(language, side.map(({ text }) => text).join('\n')).children);
      for (const [index, row] of side.entries()) result.set(row, lines[index] ?? []);
    }
  }
  return result;
}
