/** Text as one word of a command for `sh`. It is quoted only if it has to be. */
export const shellWord = (word: string) => (/^[\w./@:+,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
