import { Refusal } from '../../../plan/refusal.js';
import type { ForgeTarget } from '../forge.js';

const partsOf = (url: string) =>
  url
    .replace(/(\.git)?\/*$/, '')
    .split(/[/:]/)
    .slice(-2);

/** `owner/name`, from the end of a remote's URL. */
export function fullNameOf(remote: { name: string; url: string }): string {
  const parts = partsOf(remote.url);
  if (parts.length === 2 && parts.every((part) => /^(?!\.+$)[\w.-]+$/.test(part))) return parts.join('/');
  throw new Refusal(
    'environment',
    `The URL of the remote ${remote.name} does not end in an owner and a repository.`,
    `Correct it: git remote set-url ${remote.name} <url>`,
  );
}

/** The root of the server's web pages, without a slash at its end. */
export function serverOf({ address, name, url }: ForgeTarget): string {
  const given = address ?? url;
  if (!/^https?:\/\//i.test(given) || !URL.canParse(given))
    throw new Refusal(
      'plan',
      address ? 'forge.url is not an http or https address.' : `The remote ${name} does not say where Gitea's API is.`,
      'Set forge.url in the plan, such as https://gitea.example.com',
    );
  const { origin, pathname } = new URL(given);
  const parts = pathname.split('/').filter(Boolean);
  // People also give the address of the repository's own page.
  const namesRepository = partsOf(pathname).join() === partsOf(url).join();
  return [origin, ...(namesRepository ? parts.slice(0, -2) : parts)].join('/');
}
