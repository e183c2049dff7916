import { stripVTControlCharacters } from 'node:util';
import picocolors from 'picocolors';

/** Text from an agent, a check or a plan, with nothing left in it that a terminal would obey. */
export const plain = (text: string) =>
  stripVTControlCharacters(text)
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');

/** JSON that is as safe. `JSON.stringify` leaves some characters that a terminal obeys, or that end a line. */
export const plainJson = (value: unknown) =>
  JSON.stringify(value).replace(
    /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

export const oneLine = (text: string) =>
  plain(text)
    .replace(/\s*[\n\t]\s*/g, ' ')
    .trim();

export const indented = (text: string, by: number) => plain(text).replace(/^(?=.)/gm, ' '.repeat(by));

/** The last lines of a check's output, which usually hold the cause. */
export const lastLines = (text: string, count: number) => text.trimEnd().split('\n').slice(-count).join('\n');

export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const short = (commit: string) => commit.slice(0, 10);

export const isInteractive = (stream: NodeJS.WriteStream) => stream.isTTY === true && process.env.TERM !== 'dumb';

export const colors = picocolors.createColors(isInteractive(process.stdout) && !process.env.NO_COLOR);
