import { type Document, visit } from 'yaml';

/** Spaces that look plain, or like nothing, and that YAML reads as letters. */
const oddSpace = '[\\u00a0\\u2000-\\u200b\\u202f\\u3000]';

/** What comes along when a plan is copied from a page or a chat. */
const marks = [
  {
    pattern: /^ *(```|~~~)[^`\n]*$/gm,
    message: 'a plan is plain YAML; remove any ``` lines, and the text around them',
  },
  {
    pattern: new RegExp(`(?:^[ -]*|[:,] ?)${oddSpace}`, 'gm'),
    message: 'this line has a no-break space, which YAML reads as a letter; type a plain space in its place',
  },
];

/** Whether unquoted text begins where an indent or a list's dash was meant. YAML finds no fault with that. */
export const startsWithOddSpace = (text: string) => new RegExp(`^-?${oddSpace}`).test(text);

/**
 * The marks of pasting, outside quoted text and blocks. They explain a refusal and do not cause one: unquoted prose
 * may hold a no-break space on purpose.
 */
export function pastingMarks(source: string, document: Document): Array<{ offset: number; message: string }> {
  const pieces: string[] = [];
  let end = 0;
  visit(document, {
    Scalar(_, { type, range }) {
      if (type === 'PLAIN' || !range || range[0] < end) return;
      pieces.push(source.slice(end, range[0]), source.slice(range[0], range[1]).replace(/[^\n]/g, 'x'));
      end = range[1];
    },
  });
  const unquoted = pieces.join('') + source.slice(end);
  return marks.flatMap(({ pattern, message }) => {
    const offset = unquoted.search(pattern);
    return offset < 0 ? [] : [{ offset, message }];
  });
}
