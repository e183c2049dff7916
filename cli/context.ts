import type { Command } from 'commander';
import { openRun, type Run } from '../engine/run.js';
import type { RunOptions } from '../engine/run-options.js';
import { shellWord } from '../plan/shell.js';
import { plainJson, warn } from './text.js';

/** The global options, and the ways in which a command opens its run and prints. */
export class Context {
  readonly repo: string;
  readonly plan: string | undefined;
  readonly json: boolean;

  constructor(
    program: Command,
    /** The id that `--run` gives. */
    readonly run?: string,
  ) {
    const { C = '.', file, json = false } = program.opts<{ C?: string; file?: string; json?: boolean }>();
    [this.repo, this.plan, this.json] = [C, file, json];
  }

  /** The options that find the run. */
  get target(): RunOptions {
    return { repo: this.repo, plan: this.plan, run: this.run };
  }

  /** The `-C` and `-f` that were given. */
  get globalArguments(): string[] {
    return [...(this.repo === '.' ? [] : ['-C', this.repo]), ...(this.plan === undefined ? [] : ['-f', this.plan])];
  }

  /** The same as they are typed, with a space after each. */
  get globalFlags(): string {
    return this.globalArguments.map((word) => `${shellWord(word)} `).join('');
  }

  open(options: RunOptions = {}): Promise<Run> {
    return openRun({ ...this.target, ...options });
  }

  /** Also prints warnings, such as that the command is waiting for a running engine. */
  async openWithWarnings(): Promise<Run> {
    const run = await this.open();
    run.onWarning(warn);
    return run;
  }

  /** Where text for people goes. With `--json`, standard output holds only the JSON document. */
  get textStream(): NodeJS.WriteStream {
    return this.json ? process.stderr : process.stdout;
  }

  say(text: string): void {
    if (text !== '') this.textStream.write(`${this.withGlobalFlags(text)}\n`);
  }

  /** Makes the commands that a text suggests work when pasted, by repeating `-C`, `-f` and `--run`. */
  withGlobalFlags(text: string): string {
    const flags = this.globalFlags;
    const ofRun = this.run === undefined ? text : text.replace(reading, (found) => `${found} --run ${this.run}`);
    return flags === '' ? ofRun : ofRun.replace(suggestion, () => `ashore ${flags}`);
  }

  /** Prints the command's result: the document with `--json`, else its text view. */
  printResult<Result>(document: Result, view?: (document: Result) => string): void {
    if (this.json) process.stdout.write(`${plainJson(document)}\n`);
    else if (view) this.say(view(document));
  }
}

const reading = /(?<=: {1,9})ashore (status|why|logs|diff|report|inspect)\b/g;

const suggestion =
  /(?<=: {1,9})ashore (?=(run|status|why|logs|diff|retry|skip|waive|answer|stop|clean|finish|reconcile|plan|set|approve|reject|signal|init|doctor|draft|claim|submit|open|revert|cancel|sync|history|report|inspect|abort|do|wait)\b)/g;

/** Writes without letting a slow reader make the output pile up in memory. */
export async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await new Promise((resolve) => process.stdout.once('drain', resolve));
}
