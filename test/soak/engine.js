import { closeSync, cpSync, openSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cpuOfTree } from '../../bench/harness/usage.js';
import { applyBreak } from './breaks.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const calendar = new URL('../scenarios/everyday/calendar.js', import.meta.url).href;

/** One `run --watch` after another. They run from a copy of the build, which a later build does not disturb. */
export class Engine {
  #process;
  #cpuOfEarlier = 0;

  constructor(repo, broken) {
    const copy = join(repo.scratch, 'ashore');
    cpSync(join(root, 'dist'), join(copy, 'dist'), { recursive: true });
    for (const name of ['node_modules', 'package.json']) symlinkSync(join(root, name), join(copy, name));
    if (broken) applyBreak(broken, join(copy, 'dist'));
    this.repo = repo;
    this.args = ['--import', calendar, join(copy, 'dist', broken ? 'cli/main.js' : 'bin/ashore.cjs')];
  }

  ashore(args, options) {
    return this.repo.exec(process.execPath, [...this.args, ...args], { reject: false, ...options });
  }

  async status() {
    return JSON.parse((await this.ashore(['status', '--json'])).stdout);
  }

  start() {
    const output = openSync(join(this.repo.scratch, 'engine.log'), 'a');
    this.#process = this.ashore(['run', '--watch'], { stdout: output, stderr: output });
    closeSync(output);
  }

  get pid() {
    return this.#process.pid;
  }

  get hasQuit() {
    return !this.#process.killed && (this.#process.exitCode ?? this.#process.signalCode) !== null;
  }

  /** In seconds, of every engine so far, with its git commands, supervisor and jobs. */
  get cpu() {
    return this.#cpuOfEarlier + cpuOfTree(this.pid) / 1000;
  }

  async end(signal) {
    this.#cpuOfEarlier = this.cpu;
    this.#process.kill(signal);
    return (await this.#process).exitCode;
  }
}
