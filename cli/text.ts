import picocolors from 'picocolors';
import { gistOf, oneLine, plain } from '../engine/report/text.js';

export { gistOf, lastLines, oneLine, plain, short } from '../engine/report/text.js';

/** JSON that is safe to print. `JSON.stringify` leaves in some terminal controls and line separators. */
export const plainJson = (value: unknown) =>
  JSON.stringify(value).replace(
    /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** Text for HTML or SVG. */
export const escaped = (text: string) => plain(text).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

export const indented = (text: string, by: number) => plain(text).replace(/^(?=.)/gm, ' '.repeat(by));

export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const isInteractive = (stream: NodeJS.WriteStream) => stream.isTTY === true && process.env.TERM !== 'dumb';

export const colors = picocolors.createColors(isInteractive(process.stdout) && !process.env.NO_COLOR);

export const icons = { ok: colors.green('✓'), warning: colors.yellow('!'), failure: colors.red('✗') };

/** Joins lines, leaving out those that are empty or whose condition is false. */
export const joinLines = (...lines: Array<string | string[] | false | null | undefined>) =>
  lines.flat().filter(Boolean).join('\n');

export const warn = (text: string) => process.stderr.write(`! ${oneLine(text)}\n`);

export const warningLine = (warning: string) => `${icons.warning} ${oneLine(warning)}`;

/** The gist of a failure's output, to go under its message. */
export const evidenceLines = (evidence: string | undefined, most = 10) =>
  evidence ? colors.dim(indented(gistOf(evidence, most), 4)) : '';

/** The ids that `do` makes fit in such a column. A longer one pushes only its own row out of line. */
export const widthOfIds = (rows: Array<{ id: string }>) =>
  rows.reduce((most, { id }) => Math.max(most, Math.min(id.length, 40)), 0);
