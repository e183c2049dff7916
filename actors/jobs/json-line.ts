/** JSON on one line. Newer versions of readline also end a line at the two separators that JSON leaves as they are. */
export const jsonLine = (value: unknown) =>
  JSON.stringify(value).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
