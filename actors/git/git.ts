import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { PassThrough, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { childEnvironment } from '../environment.js';
import { statIfThere } from '../files.js';
import { digest } from '../names.js';
import { RecentCommits } from './recent-commits.js';
import { waitForTables } from './reftable.js';
import type { Shells } from './shells.js';

export interface Repository {
  /** The root of the user's checkout. It is only ever read. */
  root: string;
  /** The git folder that all its worktrees share. */
  commonDir: string;
}

export interface GitOptions {
  /** The user's hooks are for the user's checkout, so a command that is given a folder runs none. */
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
  /** Exit codes, besides 0, that are an answer and not a failure. */
  allow?: number[];
}

/** The input of a command that was given `-z`. */
export const asFields = (items: string[]) => items.map((item) => `${item}\0`).join('');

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

const describeExit = (exit: number | null) => (exit === null ? 'it was killed' : `exit ${exit}`);

/** The hook events that ashore's own git commands set off. */
const hookEvents = ['post-checkout', 'post-index-change', 'reference-transaction'];

/**
 * The one way to run git. No command inherits the variables that would point it at another repository.
 *
 * - `text`, `fields`, `isTrue`, `lines`, `bytes`: plumbing, with ashore's settings and no hooks in a worktree.
 * - `read`: a command that only prints.
 * - `Git.asUser`: with the user's own settings and hooks, in any folder.
 *
 * Every command of ashore loads this file, so execa and simple-git are loaded only when they are needed.
 */
export class Git {
  /** In the environment of every child, so that the next engine can find those of a killed one. */
  readonly mark: string;
  readonly recent = new RecentCommits();
  readonly markEnv: Record<string, string>;
  #shells: Promise<Shells> | undefined;
  #hookNames: string[] | undefined;
  readonly #filters = new Map<string, { stamp?: number; settings: string[] }>();

  constructor(
    readonly repository: Repository,
    run = '',
  ) {
    this.markEnv = { ASHORE_GIT: digest([repository.commonDir, run]) };
    this.mark = `ASHORE_GIT=${this.markEnv.ASHORE_GIT}`;
  }

  /** Runs git as if the user had typed it. `failure` is what git said if it failed. Rejects only if git cannot start. */
  static async asUser(
    cwd: string,
    args: string[],
    { env, ...options }: { env?: Record<string, string>; timeout?: number; detached?: boolean } = {},
  ) {
    const child = spawn('git', args, {
      ...options,
      cwd,
      env: { ...childEnvironment(), ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const [stdout, stderr, [exit]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    return { stdout: stdout.replace(/\n$/, ''), failure: exit === 0 ? undefined : stderr.trim() || describeExit(exit) };
  }

  /** Plumbing does not come this way, because simple-git waits 50 ms on every call that prints nothing. */
  async read(args: string[]): Promise<string> {
    const { GitError, simpleGit } = await import('simple-git');
    return simpleGit({
      baseDir: this.repository.root,
      // simple-git drops inherited GIT_ variables. These say where the user's settings are.
      allowEnvironment: Object.keys(process.env).filter((name) => /^GIT_(CONFIG_|EXEC_PATH$)/.test(name)),
      // By default simple-git takes a failure with nothing on standard error, even a killed git, for success.
      errors: (error, { exitCode }) =>
        error ?? (exitCode === 0 ? undefined : new GitError(undefined, `git exited with ${exitCode}`)),
    }).raw(args);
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

  async #withUsersFilters(gitDir: string): Promise<string[]> {
    const stamp = statIfThere(join(gitDir, 'config'))?.mtimeMs;
    const known = this.#filters.get(gitDir);
    if (known && known.stamp === stamp) return known.settings;
    const { filterListing, filterSettings } = await import('./filters.js');
    const listed = await this.fields(filterListing, { env: { GIT_DIR: gitDir }, allow: [1] });
    const settings = filterSettings(listed, gitDir, this.repository.root).flatMap((setting) => ['-c', setting]);
    this.#filters.set(gitDir, { stamp, settings });
    return settings;
  }

  async #run(args: string[], options: GitOptions, output: Writable): Promise<{ stderr: string; exit: number }> {
    const { cwd = this.repository.root, env, input, allow } = options;
    const hooks = options.cwd === undefined ? [] : await this.#withoutHooks();
    const filters = env?.GIT_WORK_TREE && env.GIT_DIR ? await this.#withUsersFilters(env.GIT_DIR) : [];
    const argv = ['git', ...settings, ...waitForTables, ...hooks, ...filters, ...args];
    this.#shells ??= import('./shells.js').then(
      ({ Shells }) => new Shells({ ...childEnvironment(), LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', ...this.markEnv }),
    );
    const { exit, stderr } = await (await this.#shells).run({ argv, cwd, env, input }, output);
    if (exit === 0 || (exit !== null && allow?.includes(exit))) return { exit, stderr };
    const command = args.find((arg) => !arg.startsWith('-') && !arg.includes('='));
    throw new GitFailure(`git ${command} failed: ${(stderr || describeExit(exit)).trim().slice(-1000)}`);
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
