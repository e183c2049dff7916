import { join } from 'node:path';
import type { Rule } from '../rules.js';

const text = (value: string) => `"${value.replace(/["\\]/g, '\\$&')}"`;

/** Each of these would have a process outside the sandbox start a program. */
const escapes = '(deny job-creation lsopen appleevent-send)';

function linesOf(rule: Rule): string[] {
  const below = `(subpath ${text(rule.path)})`;
  const sockets = `network-outbound (remote unix-socket ${below})`;
  const readable = [`(allow file-read-data ${below})`, `(allow ${sockets})`];
  const readOnly = [...readable, `(deny file-write* ${below})`];
  switch (rule.access) {
    case 'write':
    case 'empty':
      return [...readable, `(allow file-write* ${below})`];
    case 'read':
      return rule.path === '/' ? [...readOnly, '(allow file-write* (subpath "/dev"))', escapes] : readOnly;
    case 'private':
      return readOnly;
    // macOS has no mounts of a process's own. What Linux would replace is denied, and its name and size stay visible.
    case 'hidden':
    case 'showing':
      return [`(deny file-read-data file-write* ${below})`, `(deny ${sockets})`];
    case 'copy': {
      // A prefix also covers the lock and the draft that a program puts beside a file.
      const names = [...(rule.returns ?? []), ...(rule.logins ?? [])];
      return [...readOnly, ...names.map((name) => `(allow file-write* (prefix ${text(join(rule.path, name))}))`)];
    }
  }
}

/** The profile for `sandbox-exec`, in which the last matching line wins. */
export const seatbeltProfile = (rules: Rule[]) =>
  ['(version 1)', '(allow default)', ...rules.flatMap(linesOf)].join('\n');
