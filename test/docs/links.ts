import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { toString as textOf } from 'mdast-util-to-string';

const flatten = (node: Nodes): Nodes[] => [node, ...('children' in node ? node.children.flatMap(flatten) : [])];
export const nodesOf = (page: string) => flatten(fromMarkdown(readFileSync(page, 'utf8')));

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

const relativeLinksIn = (page: string) =>
  nodesOf(page).flatMap((node) => ('url' in node && !URL.canParse(node.url) ? [node.url] : []));

export const brokenLinksIn = (page: string) => relativeLinksIn(page).filter((url) => !resolves(page, url));
