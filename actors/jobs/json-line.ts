/** Also escapes U+2028 and U+2029, which newer versions of readline treat as line ends. */
export const jsonLine = (value: unknown) =>
  JSON.stringify(value).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
