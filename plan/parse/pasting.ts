import { type Document, visit } from 'yaml';

/** Unicode spaces that look ordinary or are invisible, and that YAML reads as letters. */
const oddSpace = '[\\u00a0\\u2000-\\u200b\\u202f\\u3000]';

/** Artifacts of copying a plan from a web page or a chat. */
const artifacts = [
  {
    pattern: /^ *(```|~~~)[^`\n]*$/gm,
    message: 'a plan is plain YAML; remove any ``` lines, and the text around them',
  },
  {
    pattern: new RegExp(`(?:^[ -]*|[:,] ?)${oddSpace}`, 'gm'),
    message: 'this line has a no-break space, which YAML reads as a letter; type a plain space in its place',
  },
];

/** Detects such a space where an indent or a list's dash was meant, which YAML accepts silently. */
export const startsWithOddSpace = (text: string) => new RegExp(`^-?${oddSpace}`).test(text);

/**
 * Finds paste artifacts outside quoted text and blocks. They only explain other errors and never cause one, because
 * unquoted prose may hold a no-break space on purpose.
 */
export function findPasteArtifacts(source: string, document: Document): Array<{ offset: number; message: string }> {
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
  return artifacts.flatMap(({ pattern, message }) => {
    const offset = unquoted.search(pattern);
    return offset < 0 ? [] : [{ offset, message }];
  });
}
