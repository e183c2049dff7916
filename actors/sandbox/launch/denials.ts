import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Denial } from '../../../machines/values.js';
import { realPath } from '../../files.js';
import { looksLikeFile } from '../profile/home.js';
import { ruleAt, type Sandbox } from '../rules.js';

// The kernel tells no one but the job of a denial, so ashore reads it from what the job prints.

const mostKept = 10;

/** What EROFS and, on macOS, EPERM look like. An agent program's events hold line breaks as `\n`. */
const refusal = /read-only file system|operation not permitted/i;
const pathIn = [
  /(?:read-only file system|operation not permitted)[,:] (?:\w+ )?\\?['"]([^'"\\]+)/i,
  /['‘"`]([^'’"`\\]+)\\?['’"`]: (?:read-only|operation not)/i,
  /(\/[^:'"\\]*|[^\s:'"\\]+): (?:read-only|operation not)/i,
  /(?:read-only file system|operation not permitted).{0,40}?(\/[^\s'"\\]+)/i,
];

/** Node reports this in place of EROFS, if it was to make a folder's parents too. */
const failedMkdir = /ENOENT: no such file or directory, mkdir '([^'\0]+)'/;

/** Watches a job's output for what its sandbox kept from it. */
export function watchDenials({ rules, withheld, launcher }: Sandbox, cwd: string, home = '') {
  const short = (path: string) => (home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path);
  const denial = (what: string, key: string, value: string): Denial => ({
    what,
    allow: `sandbox: { ${key}: [${/^[\w./~-]{2,}$/.test(value) ? value : JSON.stringify(value)}] }`,
  });
  const certain = new Map<string, Denial>();
  /** These are only mentions, which matter if the job fails. */
  const likely = new Map<string, Denial>();
  const hidden = rules.filter(({ access, path }) => access === 'hidden' && !/\/ashore(\/|$)/.test(path));
  const mentions = [
    ...hidden.map(({ path }) => {
      const isSocket = path.endsWith('.sock');
      const signs = isSocket
        ? [path.slice(path.lastIndexOf('/'))]
        : path.endsWith('/.ssh')
          ? [path, '(publickey']
          : [path];
      return {
        signs,
        found: denial(`${isSocket ? 'reaching' : 'reading'} ${short(path)}`, isSocket ? 'write' : 'read', short(path)),
      };
    }),
    ...withheld.map((name) => ({ signs: [name], found: denial(`the variable ${name}`, 'env', name) })),
  ];

  function noteWrite(line: string): void {
    if (launcher.kind === 'bubblewrap' && !/read-only/i.test(line)) return;
    const named = pathIn.map((pattern) => pattern.exec(line)?.[1]).find(Boolean);
    if (named && !named.includes('\0')) notePath(named, line, certain);
  }

  function notePath(named: string, line: string, denials: Map<string, Denial>): void {
    if (denials.size >= mostKept) return;
    const path = realPath(resolve(cwd, named));
    const rule = ruleAt(rules, path);
    // No line of the plan lets a reviewer write its workspace.
    if (rule?.access === 'write' || rule?.path === realPath(cwd)) return;
    // A new file needs the folder that it is to be in. In the home folder that is too much, if the file can be named.
    let grant = path;
    while (!existsSync(dirname(grant))) grant = dirname(grant);
    const isNewFile = grant === path && !existsSync(path) && !/mkdir|directory/i.test(line);
    if (isNewFile && !(dirname(path) === home && looksLikeFile(path))) grant = dirname(path);
    denials.set(path, denial(`writing ${short(path)}`, 'write', short(grant)));
  }

  return {
    /** Returns the function that takes one stream's output. */
    stream() {
      let held = '';
      return (chunk: Buffer) => {
        const text = held + chunk.toString();
        // A message may be cut between two chunks.
        held = text.slice(Math.max(text.lastIndexOf('\n') + 1, text.length - 500));
        for (const { signs, found } of mentions)
          if (signs.some((sign) => text.includes(sign))) likely.set(found.what, found);
        const [line = '', folder] = failedMkdir.exec(text) ?? [];
        if (folder?.startsWith('/')) notePath(folder, line, likely);
        if (!refusal.test(text)) return;
        for (const line of text.split(/\n|\\n/)) {
          const at = line.search(refusal);
          if (at >= 0) noteWrite(line.slice(Math.max(0, at - 500), at + 500));
        }
      };
    },
    found: (hasFailed: boolean) => [...certain.values(), ...(hasFailed ? likely.values() : [])].slice(0, mostKept),
  };
}
