import { readBytes } from '../../dist/actors/files.js';

export const dayLength = 24 * 3600_000;

/** The log that the jobs keep themselves, through `jobs/log.sh`. */
export class Log {
  entries = [];
  #read = 0;

  /** `firstShift` is how far the clock is ahead on the first day. */
  constructor(path, firstShift) {
    Object.assign(this, { path, firstShift });
  }

  /** Reads the new entries, and returns them. */
  more() {
    const { bytes } = readBytes(this.path, this.#read);
    const whole = bytes.lastIndexOf(10) + 1;
    this.#read += whole;
    const lines = bytes.toString('utf8', 0, whole).split('\n').slice(0, -1);
    return lines.map((line) => {
      const [shift, job, task, slot, event, ...about] = line.split(' ');
      const day = 1 + (shift - this.firstShift) / dayLength;
      const entry = { index: this.entries.length, day, job, task, slot, event, about };
      this.entries.push(entry);
      return entry;
    });
  }

  all(event) {
    return this.entries.filter((entry) => entry.event === event);
  }
}

export const centsIn = (reports) => reports.reduce((sum, { about: [cents] }) => sum + Number(cents), 0);
