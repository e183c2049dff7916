import { boxList, itemsBySection } from '../box-items.js';
import { parseBoxes, scanBoxes } from '../boxes.js';
import type { Format } from '../format.js';

const section = /^[^\p{L}\d]*(?:Phase\s+)?(\d+(?:\.\d+)*[a-z]?)[.):]?\s/iu;

/** A numbered section is one task. */
export const openSpec: Format = {
  name: 'openspec',
  recognises({ path, text }) {
    const boxes = scanBoxes(text);
    if (boxes.length === 0 || path.includes('/.kiro/')) return false;
    if (path.includes('/openspec/changes/')) return true;
    const isDotted = boxes.flatMap(({ label }) => label?.includes('.') ?? []);
    return /^#{2,3}\s+\d+\.?\s/m.test(text ?? '') && isDotted.length > 0 && isDotted.every(Boolean);
  },
  read(source, options) {
    const document = parseBoxes(source, options);
    const items = itemsBySection(document, section, (number) => number);
    return boxList(source, document, items, ['proposal.md', 'design.md', 'specs'], options);
  },
};
