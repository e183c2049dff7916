import { fenced } from '../../machines/describe-finding.js';
import type { Block } from './document.js';
import { oneLine, plain } from './text.js';

/** Escapes markup, links, HTML and the table cell separator. */
const escaped = (text: string) =>
  oneLine(text)
    .replace(/[\\`*_[\]|~]|^[#+=-]/g, '\\$&')
    .replace(/[&<>]/g, (mark) => ({ '&': '&amp;', '<': '&lt;', '>': '&gt;' })[mark] ?? mark);

const row = (cells: Array<string | string[]>) =>
  `| ${cells.map((cell) => [cell].flat().map(escaped).join('<br>')).join(' | ')} |`;

const marks = { title: '# ', heading: '## ', subheading: '### ', paragraph: '' };

function render(block: Block): string {
  switch (block.type) {
    case 'table':
      return [row(block.head), `|${' --- |'.repeat(block.head.length)}`, ...block.rows.map(row)].join('\n');
    case 'list':
      return block.items.map((item) => `- ${escaped(item)}`).join('\n');
    case 'code':
      return fenced(plain(block.text));
    case 'verdict':
      return `**${escaped(block.text)}**`;
    default:
      return marks[block.type] + escaped(block.text);
  }
}

export const markdownOf = (blocks: Block[]) => `${blocks.map(render).join('\n\n')}\n`;
