import type { Block } from '../../engine/report/document.js';
import { asset } from '../assets.js';
import { escaped } from '../text.js';

const element = (name: string, inner: string) => `<${name}>${inner}</${name}>`;

/** On a narrow screen a row becomes a card, in which each cell shows its column's heading. */
const cellOf = (cell: string | string[], heading = '') =>
  `<td data-heading="${escaped(heading)}">${[cell]
    .flat()
    .map((line) => element('div', escaped(line)))
    .join('')}</td>`;

const tags = { title: 'h1', heading: 'h2', subheading: 'h3', paragraph: 'p', code: 'pre', verdict: 'strong' };

function render(block: Block): string {
  if (block.type === 'list') return element('ul', block.items.map((item) => element('li', escaped(item))).join(''));
  if (block.type !== 'table') return element(tags[block.type], escaped(block.text));
  const head = element('tr', block.head.map((heading) => element('th', escaped(heading))).join(''));
  const rows = block.rows.map((cells) =>
    element('tr', cells.map((cell, index) => cellOf(cell, block.head[index])).join('')),
  );
  return element('table', element('thead', head) + element('tbody', rows.join('\n')));
}

/** A self-contained page, whose policy forbids loading anything. */
export const htmlOf = (
  blocks: Block[],
  { name, state, lang }: { name: string; state: string; lang: string },
) => `<!doctype html>
<html lang="${lang}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${escaped(name)} · ashore</title>
<style>${asset('report.css')}</style>
</head>
<body class="${state}">
<main>
${blocks.map(render).join('\n')}
</main>
</body>
</html>
`;
