import { boxList, itemsByBox } from '../box-items.js';
import { parseBoxes, scanBoxes } from '../boxes.js';
import type { Format } from '../format.js';

export const checklist: Format = {
  name: 'checklist',
  recognises: ({ text }) => scanBoxes(text).length > 0,
  read(source, options) {
    const document = parseBoxes(source, options);
    return boxList(source, document, itemsByBox(document), [], options);
  },
};
