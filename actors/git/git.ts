import { PassThrough, Writable } from 'node:stream';
import { childEnvironment } from '../environment.js';
import { digest } from '../names.js';
import { RecentCommits } from './recent-commits.js';
import { waitForTables } from './reftable.js';
import type { Repository } from './repository.js';
import { Shells } from './shells.js';

export interface GitOptions {
  /** The user's hooks are for the user's checkout, so a command that is given a folder runs none. */
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
  /** Exit codes, besides 0, that are an answer and not a failure. */
  allow?: number[];
}

export class GitFailure extends Error {
  override readonly name = 'GitFailure';
}

/** A commit that a snapshot names must survive a power cut, and a worktree must hold the whole of its commit. */
const settings = [
  'core.fsync=committed,reference',
  'core.sparseCheckout=false',
  'core.fsmonitor=false',
  'core.splitIndex=false',
  'core.ignoreStat=false',
  'core.quotePath=false',
  'submodule.recurse=false',
  'gc.auto=0',
  'maintenance.auto=false',
].flatMap((setting) => ['-c', setting]);

/** The events that our housekeeping sets off. */
const hookEvents = ['post-checkout', 'post-index-change', 'reference-transaction'];

/** Plumbing. It does not go through simple-git, which waits 50 ms on every call that prints nothing. */
export class Git {
  /** In the environment of every child, so that the next owner can find those of a killed engine. */
  readonly mark: string;
  readonly recent = new RecentCommits();
  readonly #shells: Shells;
  #hookNames: string[] | undefined;

  constructor(
    readonly repository: Repository,
    run: string,
  ) {
    const value = digest([repository.commonDir, run]);
    this.mark = `ASHORE_GIT=${value}`;
    this.#shells = new Shells({ ...childEnvironment(), LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', ASHORE_GIT: value });
  }

  /** Hooks are files, or entries in the settings. git 2.54 can turn an entry off only by its name, and not by its event. */
  async #withoutHooks(): Promise<string[]> {
    const listing = ['config', '-z', '--name-only', '--get-regexp', '^hook\\.[^=]+\\.event$'];
    this.#hookNames ??= (await this.fields(listing, { allow: [1] })).map((key) =>
      key.split('.').slice(1, -1).join('.'),
    );
    const switches = [...hookEvents, ...this.#hookNames].map((name) => `hook.${name}.enabled=false`);
    return ['core.hooksPath=/dev/null', ...switches].flatMap((setting) => ['-c', setting]);
  }

  async #run(args: string[], options: GitOptions, output: Writable): Promise<{ stderr: string; exit: number }> {
    const { cwd = this.repository.root, env, input, allow } = options;
    const hooks = options.cwd === undefined ? [] : await this.#withoutHooks();
    const argv = ['git', ...settings, ...waitForTables, ...hooks, ...args];
    const { exit, stderr } = await this.#shells.run({ argv, cwd, env, input }, output);
    if (exit === 0 || (exit !== null && allow?.includes(exit))) return { exit, stderr };
    throw failure(args, stderr || (exit === null ? 'it was killed' : `exit ${exit}`));
  }

  async bytes(args: string[], options: GitOptions = {}) {
    const chunks: Buffer[] = [];
    const output = new Writable({
      write(chunk, _, done) {
        chunks.push(chunk);
        done();
      },
    });
    const ended = await this.#run(args, options, output);
    return { ...ended, stdout: Buffer.concat(chunks) };
  }

  async text(args: string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).stdout.toString().replace(/\n$/, '');
  }

  /** The fields of a command that was given `-z`. */
  async fields(args: string[], options?: GitOptions): Promise<string[]> {
    return (await this.bytes(args, options)).stdout.toString().split('\0').filter(Boolean);
  }

  async isTrue(args: string[], options?: GitOptions): Promise<boolean> {
    return (await this.bytes(args, { allow: [1], ...options })).exit === 0;
  }

  /** For output that may be too long to hold. */
  async *lines(args: string[], options: GitOptions = {}): AsyncIterable<string> {
    const output = new PassThrough({ encoding: 'utf8' });
    const running = this.#run(args, options, output);
    running.catch(() => output.end());
    let rest = '';
    for await (const chunk of output) {
      const lines: string[] = chunk.split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? '';
      for (const line of lines) yield line.replace(/\r$/, '');
    }
    await running;
    if (rest !== '') yield rest;
  }
}

function failure(args: string[], said = ''): GitFailure {
  const command = args.find((arg) => !arg.startsWith('-') && !arg.includes('='));
  return new GitFailure(`git ${command} failed: ${said.trim().slice(-1000)}`);
}
