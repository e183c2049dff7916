import { join } from 'node:path';
import { bytesAt } from './machine.js';
import { blockSize } from './script.js';

/**
 * Compares the last hundred tasks with the first. A hundred ends when its last issue is closed. Time is the wall's, with
 * all waits and kills. CPU is that of the engine and all that it starts, without the forge's. Bytes are the growth in
 * length of the files in the run's folder and of the repository's refs.
 */
export class Speed {
  #marks = new Map();

  constructor({ repo }, engine, tasks) {
    Object.assign(this, { repo, engine, tasks });
    this.note(0);
  }

  note(closed) {
    if (![0, blockSize, this.tasks - blockSize, this.tasks].includes(closed)) return;
    const paths = ['ashore', 'refs', 'packed-refs'].map((name) => join(this.repo.dir, '.git', name));
    const bytes = paths.reduce((sum, path) => sum + bytesAt(path), 0);
    this.#marks.set(closed, { time: performance.now() / 1000, cpu: this.engine.cpu, bytes });
  }

  #each(name, from, count) {
    return (this.#marks.get(from + count)[name] - this.#marks.get(from)[name]) / count;
  }

  toString() {
    const { tasks } = this;
    const measures = [
      ['time', (seconds) => `${seconds.toFixed(2)} s`],
      ['cpu', (seconds) => `${seconds.toFixed(2)} s of CPU`],
      ['bytes', (bytes) => `${Math.round(bytes)} bytes stored`],
    ];
    if (tasks < 2 * blockSize) {
      const figures = measures.map(([name, say]) => say(this.#each(name, 0, tasks)));
      return `A task took ${figures.join(', ')}. It takes ${2 * blockSize} tasks to compare the last with the first.`;
    }
    const lines = measures.map(([name, say]) => {
      const [first, last] = [0, tasks - blockSize].map((from) => this.#each(name, from, blockSize));
      return `  ${(last / first).toFixed(2)}  ${say(last)} against ${say(first)}`;
    });
    return [`A task of the last ${blockSize} against one of the first (the target is at most 1.2):`, ...lines].join(
      '\n',
    );
  }
}
