import { Refusal } from '../refusal.js';
import type { Format } from './format.js';
import { formatOf } from './index.js';
import { byNumber, type Files, type Source, sourceAt } from './source.js';

const usualName = /^(tasks\.(md|json|tsv)|todo\.md|prd\.json|meta\.md|tasks\/)$/i;

/** Third-party code, build output, samples, and archived or draft lists. */
const skippedFolder =
  /^(node_modules|vendor|third_party|venv|target|dist|build|archive|completed|drafts|templates?|commands|prompts|fixtures|testdata|examples)\/$/;
const searchedDotFolder = /^\.(specify|taskmaster|backlog|kiro|project|forge|ralph)\/$/;

/** Keeps the search quick in a large repository. The folders nearest the top are looked at first. */
const searchLimits = { depth: 5, folders: 5000 };

export interface Found {
  source: Source;
  format: Format;
}

function recognised(files: Files, path: string): Found | undefined {
  try {
    const source = sourceAt(files, path);
    const format = formatOf(source);
    return format && { source, format };
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** Finds the task lists under a folder by their conventional file names. */
export function searchForLists(files: Files, top: string): Found[] {
  const found: Found[] = [];
  const queue = [{ folder: top, depth: 0 }];
  for (const [index, { folder, depth }] of queue.entries()) {
    if (index === searchLimits.folders) break;
    const names = files.list(folder).toSorted(byNumber);
    const isOtherCheckout = depth > 0 && names.some((name) => /^\.git\/?$/.test(name));
    for (const name of isOtherCheckout ? [] : names) {
      const path = `${folder}/${name.replace(/\/$/, '')}`;
      const list = usualName.test(name) && recognised(files, path);
      const isSearched = name.startsWith('.')
        ? searchedDotFolder.test(name)
        : name.endsWith('/') && !skippedFolder.test(name);
      if (list) found.push(list);
      else if (isSearched && depth < searchLimits.depth) queue.push({ folder: path, depth: depth + 1 });
    }
  }
  return found;
}
