import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { z } from 'zod';
import { Refusal } from '../../../plan/refusal.js';
import { childEnvironment } from '../../environment.js';
import { jsonIn } from '../../files.js';
import type { ForgeTarget } from '../forge.js';
import { Outage } from '../outage.js';
import { type Address, nameOf, upstreamOf } from './address.js';
import { type Failure, failureOf, Rejection } from './failure.js';

const forScripts = {
  GH_PROMPT_DISABLED: '1',
  GH_NO_UPDATE_NOTIFIER: '1',
  GH_FORCE_TTY: '',
  GH_DEBUG: '0',
  CLICOLOR_FORCE: '0',
};

const timeout = 120_000;

/** GitHub asks for at least this wait after a limit whose end it does not give. */
const shortestWait = 60_000;

const quota = z.object({ remaining: z.number(), reset: z.number() }).optional();
const quotas = z.object({ resources: z.object({ core: quota, graphql: quota }) });

export interface GhOptions {
  input?: string | undefined;
  /** Takes in what gh prints. The default keeps all of it. */
  read?: (stdout: AsyncIterable<Uint8Array>) => Promise<string>;
}

/** Runs gh for one repository, and keeps away from GitHub while a rate limit lasts. */
export class Gh {
  #limit: Outage | undefined;

  constructor(readonly target: ForgeTarget) {}

  /** Every command names this, or gh might choose another remote than the one that pull requests go to. */
  get address(): Address {
    return upstreamOf(this.target);
  }

  api(args: string[], options?: GhOptions): Promise<string> {
    return this.#run(this.#apiArgs(args), options);
  }

  pr(command: string, args: string[], input?: string): Promise<string> {
    return this.#run(['pr', command, `--repo=${nameOf(this.address)}`, ...args], { input });
  }

  #apiArgs(args: string[]): string[] {
    const { host } = this.address;
    return ['api', ...(host ? [`--hostname=${host}`] : []), ...args];
  }

  async #run(args: string[], options: GhOptions = {}): Promise<string> {
    if (this.#limit && Date.now() < (this.#limit.until ?? 0)) throw this.#limit;
    const { stdout, failure } = await this.#start(args, options);
    if (!failure) return stdout;
    throw await this.#refusalFor(failure, args[0] === 'api' ? 'api' : args.slice(0, 2).join(' '));
  }

  async #start(args: string[], { input = '', read = text }: GhOptions): Promise<{ stdout: string; failure?: Failure }> {
    const child = execa('gh', args, {
      cwd: this.target.git.repository.root,
      env: { ...childEnvironment(), ...forScripts, ...this.target.git.markEnv },
      extendEnv: false,
      input,
      buffer: { stdout: false },
      timeout,
      reject: false,
    });
    // The result tells why the output broke off.
    const [stdout, result] = await Promise.all([read(child.stdout).catch(() => undefined), child]);
    if (!result.failed && stdout !== undefined) return { stdout };
    if (result.code === 'ENOENT') {
      const message = 'Pull requests need gh, which is not on the PATH.';
      throw new Refusal('environment', message, 'Install it: https://cli.github.com');
    }
    const stderr = result.stderr || result.shortMessage || 'its output could not be read';
    return { stdout: '', failure: failureOf({ ...result, stderr, stdout: stdout ?? '' }) };
  }

  async #refusalFor(failure: Failure, command: string): Promise<Refusal> {
    const repo = nameOf(this.address);
    const tryIt = `Try it yourself: gh repo view ${repo}`;
    switch (failure.outage) {
      case 'login':
        return new Outage('login', `gh is not logged in for ${this.target.name} (${repo}).`, 'Log in: gh auth login');
      case 'network':
        return new Outage('network', `GitHub cannot be reached: ${failure.said}`, tryIt);
      case 'rate-limit': {
        const until = await this.#endOfLimit();
        const message = `GitHub's rate limit for gh's login is used up until ${new Date(until).toISOString()}.`;
        this.#limit = new Outage('rate-limit', message, 'Wait until then. See what is left: gh api rate_limit', until);
        return this.#limit;
      }
      case undefined: {
        const remedy = `${tryIt}    If that is not the repository, set GH_REPO=[<host>/]<owner>/<name>`;
        return new Rejection(failure, `gh ${command} failed: ${failure.said}`, remedy);
      }
    }
  }

  /** This request counts against no quota. A secondary limit does not show in its answer. */
  async #endOfLimit(): Promise<number> {
    const { stdout } = await this.#start(this.#apiArgs(['rate_limit']), {});
    const { core, graphql } = quotas.safeParse(jsonIn(stdout)).data?.resources ?? {};
    const reset = Math.max(...[core, graphql].map((each) => (each?.remaining === 0 ? each.reset * 1000 : 0)));
    return reset > Date.now() ? reset : Date.now() + shortestWait;
  }
}
