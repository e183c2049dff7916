import type { RootContent } from 'hast';
import { type ComponentChild, h } from 'preact';

/** Makes nodes of a tree that has been drawn elsewhere. Its text stays text. */
export function nodeOf(tree: RootContent): ComponentChild {
  if (tree.type !== 'element') return tree.type === 'text' ? tree.value : null;
  return h(tree.tagName, tree.properties, ...tree.children.map(nodeOf));
}
