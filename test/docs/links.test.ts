import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { brokenLinksIn, nodesOf } from './links.js';

const docs = readdirSync('docs', { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.md'));
const pages = ['README.md', 'CHANGELOG.md', ...docs.map((path) => join('docs', path))];

test.each(pages)('every relative link in %s leads to a file and a heading that exist', (page) => {
  expect(brokenLinksIn(page)).toEqual([]);
});

test.each(pages.filter((page) => page.includes('internals')))('every source path that %s names exists', (page) => {
  const spans = nodesOf(page).flatMap((node) => (node.type === 'inlineCode' ? [node.value] : []));
  const paths = spans.filter((span) => /^(actors|cli|engine|machines|persistence|plan|scripts|test)\//.test(span));
  expect(paths.filter((path) => !existsSync(path))).toEqual([]);
});
