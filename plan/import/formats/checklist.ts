import { boxList, itemsByBox } from '../box-items.js';
import { glanceAtBoxes, parseBoxes } from '../boxes.js';
import type { Format } from '../format.js';

export const checklist: Format = {
  name: 'checklist',
  recognises: ({ text }) => glanceAtBoxes(text).length > 0,
  read(source, reading) {
    const document = parseBoxes(source, reading);
    return boxList(source, document, itemsByBox(document), [], reading);
  },
};
