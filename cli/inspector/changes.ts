import type { ChangedFile } from '../../engine/observe/changed-files.js';
import type { Details } from '../../engine/observe/details.js';
import { Refusal } from '../../plan/refusal.js';
import { type Change, type Row, rowsInPart } from './protocol.js';

/** Besides the latest diff, earlier ones are kept up to this many characters in all. */
const mostKept = 20_000_000;

/** A reviewer must see what a terminal or a browser would hide, such as a mark that turns the text around. */
const visible = (text: string) =>
  text.replace(/[^\P{Cc}\t]|[\u200b\u2028-\u202e\u2060\u2066-\u2069\ufeff]/gu, (mark) =>
    mark === '\r' ? '␍' : `‹U+${mark.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}›`,
  );

function rowsOf({ hunks }: ChangedFile): Row[] {
  const isCrlf = hunks.every(({ lines }) => lines.every((line) => line.endsWith('\r') || line.startsWith('\\')));
  return hunks.flatMap(({ oldStart, newStart, lines }) => {
    let [before, after] = [oldStart, newStart];
    const rows = lines.map((line) => {
      const sign = line.charAt(0) || ' ';
      const row = { sign, text: visible(line.slice(1, isCrlf && sign !== '\\' ? -1 : undefined)), before, after };
      if (sign === ' ' || sign === '-') before++;
      if (sign === ' ' || sign === '+') after++;
      return row;
    });
    return [{ sign: '@', text: '', before: oldStart, after: newStart }, ...rows];
  });
}

/** The diffs that pages have open. Each is read once, and then handed out a part of a file at a time. */
export class Changes {
  readonly #kept = new Map<string, { size: number; files: Array<{ file: ChangedFile; rows?: Row[] }> }>();

  async #read(details: Details, task: string) {
    const { commit, diff, files: changed } = await details.files(task);
    const files = changed.map((file) => ({ file }));
    let room = mostKept;
    for (const [key, { size }] of [...this.#kept].reverse()) {
      room -= size;
      if (room < 0) this.#kept.delete(key);
    }
    this.#kept.set(`${task} ${commit}`, { size: diff.length, files });
    return { commit, files };
  }

  async of(details: Details, task: string): Promise<Change> {
    const { commit, files } = await this.#read(details, task);
    const entries = files.map(({ file: { hunks, ...file } }, index) => ({
      ...file,
      index,
      path: visible(file.path),
      from: file.from && visible(file.from),
      rows: hunks.reduce((sum, { lines }) => sum + lines.length + 1, 0),
    }));
    return { commit, files: entries.sort((a, b) => Number(b.isCheck) - Number(a.isCheck)) };
  }

  async part(details: Details, task: string, commit: string, file: number, part: number): Promise<Row[]> {
    if (!this.#kept.has(`${task} ${commit}`)) await this.#read(details, task);
    const entry = this.#kept.get(`${task} ${commit}`)?.files[file];
    if (!entry) throw new Refusal('state', `${task} has a newer commit than this one.`, 'Show the newer one.');
    entry.rows ??= rowsOf(entry.file);
    return entry.rows.slice(part * rowsInPart, (part + 1) * rowsInPart);
  }
}
