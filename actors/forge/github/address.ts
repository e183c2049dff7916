import { Refusal } from '../../../plan/refusal.js';
import type { ForgeTarget } from '../forge.js';

/** A repository on GitHub. Without a `host`, gh takes its default one. */
export interface Address {
  host: string | undefined;
  owner: string;
  name: string;
}

/** Nothing in these names needs escaping in a URL, or looks like one of gh's placeholders. */
const ownerAndName = /^\/?([\w-][\w.-]*)\/([\w.-]+?)(?:\.git)?\/?$/;

function split(url: string): { host: string | undefined; path: string } | undefined {
  if (url.includes('://')) {
    const parsed = URL.canParse(url) ? new URL(url) : undefined;
    return parsed?.hostname ? { host: parsed.hostname, path: parsed.pathname } : undefined;
  }
  const [, host, path] = /^(?:[^@/]+@)?([^:/]+):(.+)$/.exec(url) ?? [];
  return path ? { host, path } : undefined;
}

function splitVariable(value: string) {
  const [, host, path] = /^(?:([^/:]+)\/)?([^/:]+\/[^/:]+)$/.exec(value) ?? [];
  return path ? { host, path } : split(value);
}

function hostIn(address: string): string {
  const parsed = URL.canParse(address) ? new URL(address) : undefined;
  if (parsed?.hostname && !parsed.port) return parsed.hostname;
  throw new Refusal(
    'plan',
    `gh cannot reach ${address}: it needs a host name, and takes no port.`,
    "Set the plan's forge.url to an address such as https://github.example.com",
  );
}

/** ssh.github.com serves git only. */
const apiHostOf = (host: string | undefined) => host?.toLowerCase().replace(/^(?:www|ssh)\.(?=github\.com$)/, '');

/** The repository that pull requests go into. GH_REPO can name one repository only. */
export function upstreamOf({ isOnlyRepo, url, address, name: remote }: ForgeTarget): Address {
  const variable = isOnlyRepo ? process.env.GH_REPO : undefined;
  const parts = variable ? splitVariable(variable) : split(url);
  const [, owner, name] = ownerAndName.exec(parts?.path ?? '') ?? [];
  if (owner && name) return { host: apiHostOf(address ? hostIn(address) : parts?.host), owner, name };
  throw new Refusal(
    'environment',
    `${variable ? `GH_REPO (${variable})` : `The URL of ${remote} (${url})`} names no repository on GitHub.`,
    'Set GH_REPO=[<host>/]<owner>/<name>',
  );
}

/** A fork is on its upstream's host, whatever alias its URL has for that. */
export function forkOf({ fork }: ForgeTarget, { host }: Address): Address | undefined {
  if (!fork) return undefined;
  const [, owner, name] = ownerAndName.exec(split(fork.url)?.path ?? '') ?? [];
  if (owner && name) return { host, owner, name };
  throw new Refusal(
    'environment',
    `The URL of ${fork.name} (${fork.url}) names no repository on GitHub.`,
    `Correct it: git remote set-url ${fork.name} <url>`,
  );
}

/** As gh's `--repo` takes it. */
export const nameOf = ({ host, owner, name }: Address) => [host, owner, name].filter(Boolean).join('/');
