import { boxList, itemsBySection } from '../box-items.js';
import { parseBoxes, scanBoxes } from '../boxes.js';
import type { Format } from '../format.js';

const phase = /^[^\p{L}\d]*Phase\s+([\p{L}\d]+(?:\.\d+)*)/iu;
const documents = ['spec.md', 'plan.md', 'research.md', 'data-model.md', 'contracts', 'quickstart.md'];

/** A phase is one task: its items are tiny, and those marked `[P]` often edit the same file. */
export const specKit: Format = {
  name: 'spec-kit',
  recognises: ({ text }) => scanBoxes(text).some(({ label }) => label?.startsWith('T')),
  read(source, options) {
    const document = parseBoxes(source, options);
    const items = itemsBySection(document, phase, (number) => `phase-${number}`);
    return boxList(source, document, items, documents, options);
  },
};
