import type { Block } from '../../engine/report/document.js';
import { asset } from '../assets.js';
import { plain } from '../text.js';

const escaped = (text: string) => plain(text).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
const element = (name: string, inner: string) => `<${name}>${inner}</${name}>`;
const row = (name: string, cells: Array<string | string[]>) =>
  element('tr', cells.map((cell) => element(name, [cell].flat().map(escaped).join('<br>'))).join(''));

const tags = { title: 'h1', heading: 'h2', subheading: 'h3', paragraph: 'p', code: 'pre', verdict: 'strong' };

function render(block: Block): string {
  if (block.type === 'list') return element('ul', block.items.map((item) => element('li', escaped(item))).join(''));
  if (block.type !== 'table') return element(tags[block.type], escaped(block.text));
  return element(
    'table',
    element('thead', row('th', block.head)) + element('tbody', block.rows.map((cells) => row('td', cells)).join('\n')),
  );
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
${blocks.map(render).join('\n')}
</body>
</html>
`;
