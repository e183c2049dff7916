import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lstatIfThere } from '../../files.js';
import { inOrder, type Rule, type Sandbox } from '../rules.js';
import { fillCopy, followFiles } from './copies.js';

/** An overlay cannot be laid over a folder with another file system mounted inside. */
const hasMountBelow = (path: string, mounts: string) => mounts.includes(` ${path.replaceAll(' ', '\\040')}/`);

/** The arguments that make bubblewrap enforce the rules. `sync` returns what the job has changed in its copies. */
export function bubblewrapArguments({ launcher, rules: given, scratch }: Sandbox): { args: string[]; sync(): void } {
  const rules = given.map(
    (rule): Rule =>
      rule.access === 'private' && rule.orCopy && !launcher.canOverlay ? { path: rule.path, access: 'copy' } : rule,
  );
  let [count, mounts] = [0, ''];
  function nextPath(): string {
    mkdirSync(scratch, { recursive: true, mode: 0o700 });
    return join(scratch, String(++count));
  }

  const taken = new Set(rules.map(({ path }) => path));
  const copies = new Map(rules.flatMap((rule) => (rule.access === 'copy' ? [[rule, nextPath()] as const] : [])));
  const shown = [...copies].flatMap(([rule, copy]) => fillCopy(rule, copy, taken));
  const followers = [...copies].map(([rule, copy]) => followFiles(rule, copy));
  const last: string[] = [];

  function mount(rule: Rule): string[] {
    const { path } = rule;
    // These come from the user's own folders, where a file may go at any moment.
    const readOnly = ['--ro-bind-try', path, path];
    switch (rule.access) {
      case 'write':
        return ['--dev-bind', path, path];
      case 'read':
        return path === '/' ? [...readOnly, '--dev', '/dev', '--proc', '/proc'] : readOnly;
      case 'private':
        if (!launcher.canOverlay || !lstatIfThere(path)?.isDirectory()) return readOnly;
        mounts ||= readFileSync('/proc/self/mountinfo', 'utf8');
        return hasMountBelow(path, mounts) ? readOnly : ['--overlay-src', path, '--tmp-overlay', path];
      case 'empty':
        return ['--tmpfs', path];
      case 'copy':
        return ['--bind', copies.get(rule) ?? '', path];
      case 'showing':
        return ['--ro-bind', rule.source, path];
      case 'hidden': {
        const stats = lstatIfThere(path);
        if (!stats) return [];
        if (stats.isDirectory()) {
          last.push('--remount-ro', path);
          return ['--tmpfs', path];
        }
        const standIn = nextPath();
        writeFileSync(standIn, rule.text ?? '');
        return ['--ro-bind', standIn, path];
      }
    }
  }

  const args = inOrder([...shown, ...rules]).flatMap(mount);
  return {
    args: [...args, ...last],
    sync() {
      for (const follow of followers) follow();
    },
  };
}
