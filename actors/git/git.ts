import { execa } from 'execa';
import { childEnvironment } from '../environment.js';
import { digest } from '../names.js';
import type { Repository } from './repository.js';

export interface GitOptions {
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

export const withoutHooks = ['-c', 'core.hooksPath=/dev/null'];

/** The user's hooks are for the user's checkout, and not for our housekeeping in other folders. */
const settingsFor = ({ cwd }: GitOptions) => (cwd === undefined ? settings : [...settings, ...withoutHooks]);

/** Plumbing. It goes through execa, because simple-git waits 50 ms on every call that prints nothing. */
export class Git {
  /** In the environment of every child, so that the next owner can find those of a killed engine. */
  readonly mark: string;
  readonly #env: Record<string, string>;

  constructor(
    readonly repository: Repository,
    run: string,
  ) {
    const value = digest([repository.commonDir, run]);
    this.mark = `ASHORE_GIT=${value}`;
    this.#env = { ...childEnvironment(), LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', ASHORE_GIT: value };
  }

  #options({ cwd = this.repository.root, env }: GitOptions) {
    // Detached, so that Ctrl-C reaches the engine and not a git that is saving an executor's work.
    return { cwd, env: { ...this.#env, ...env }, extendEnv: false, detached: true, reject: false } as const;
  }

  async bytes(args: string[], options: GitOptions = {}) {
    const input = options.input === undefined ? ({ stdin: 'ignore' } as const) : { input: options.input };
    const result = await execa('git', [...settingsFor(options), ...args], {
      ...this.#options(options),
      ...input,
      encoding: 'buffer',
      stripFinalNewline: false,
      maxBuffer: 500_000_000,
    });
    const stderr = Buffer.from(result.stderr ?? []).toString();
    if (result.failed && !options.allow?.includes(result.exitCode ?? -1))
      throw failure(args, stderr || result.shortMessage);
    return { stdout: Buffer.from(result.stdout), stderr, exit: result.exitCode ?? 0 };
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
    const child = execa('git', [...settingsFor(options), ...args], {
      ...this.#options(options),
      stdin: 'ignore',
      buffer: { stdout: false },
    });
    yield* child;
    const result = await child;
    if (result.failed) throw failure(args, result.stderr || result.shortMessage);
  }
}

function failure(args: string[], said = ''): GitFailure {
  const command = args.find((arg) => !arg.startsWith('-') && !arg.includes('='));
  return new GitFailure(`git ${command} failed: ${said.trim().slice(-1000)}`);
}
