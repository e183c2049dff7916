import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { toString as textOf } from 'mdast-util-to-string';

const docs = readdirSync('docs', { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.md'));
const pages = ['README.md', 'CHANGELOG.md', ...docs.map((path) => join('docs', path))];

const flatten = (node: Nodes): Nodes[] => [node, ...('children' in node ? node.children.flatMap(flatten) : [])];
const nodesOf = (page: string) => flatten(fromMarkdown(readFileSync(page, 'utf8')));

/** The anchors that GitHub gives a page's headings. A repeated heading gets `-1`, `-2` and so on. */
function anchorsOf(page: string): Set<string> {
  const anchors = new Set<string>();
  for (const heading of nodesOf(page).filter(({ type }) => type === 'heading')) {
    const slug = textOf(heading)
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-');
    let anchor = slug;
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.add(anchor);
  }
  return anchors;
}

function resolves(page: string, url: string): boolean {
  const [path, anchor] = url.split('#').map(decodeURIComponent);
  const target = path ? join(dirname(page), path) : page;
  return existsSync(target) && (!anchor || (target.endsWith('.md') && anchorsOf(target).has(anchor)));
}

test.each(pages)('every relative link in %s leads to a file and a heading that exist', (page) => {
  const urls = nodesOf(page).flatMap((node) => ('url' in node ? [node.url] : []));
  const broken = urls.filter((url) => !URL.canParse(url) && !resolves(page, url));
  expect(broken).toEqual([]);
});

test.each(pages.filter((page) => page.includes('internals')))('every source path that %s names exists', (page) => {
  const spans = nodesOf(page).flatMap((node) => (node.type === 'inlineCode' ? [node.value] : []));
  const paths = spans.filter((span) => /^(actors|cli|engine|machines|persistence|plan|scripts|test)\//.test(span));
  expect(paths.filter((path) => !existsSync(path))).toEqual([]);
});
