import { constants, copyFileSync, mkdirSync, readlinkSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { limits } from '../../../plan/limits.js';
import {
  ifThere,
  jsonIn,
  lstatIfThere,
  namesIn,
  orUndefined,
  readBytes,
  replaceFile,
  statIfThere,
} from '../../files.js';
import type { Rule } from '../rules.js';

type Copy = Extract<Rule, { access: 'copy' }>;

const largestCopied = 1 << 20;

/** Fills a job's copy of a folder, and returns the rules for what is shown there instead of copied. */
export function fillCopy({ path, omits, returns = [], logins = [] }: Copy, copy: string, taken: Set<string>): Rule[] {
  mkdirSync(copy, { recursive: true });
  const isOmitted = (name: string) => omits !== undefined && new RegExp(omits).test(name);
  return namesIn(path).flatMap((name): Rule[] => {
    const from = join(path, name);
    const isReturned = returns.includes(name) || logins.includes(name);
    const stats = isReturned ? statIfThere(from) : lstatIfThere(from);
    if (!stats || taken.has(from) || isOmitted(name)) return [];
    if (stats.isDirectory()) return [{ path: from, access: 'private' }];
    if (stats.isSymbolicLink()) symlinkSync(readlinkSync(from), join(copy, name));
    else if (stats.size > largestCopied && !isReturned) return [{ path: from, access: 'read' }];
    // Another program may remove the file meanwhile, or it may be another user's.
    else if (stats.isFile()) orUndefined(() => copyFileSync(from, join(copy, name), constants.COPYFILE_FICLONE));
    return [];
  });
}

/** pi runs a key that starts with `!` as a command, so a job must not bring a new one. */
function isLogin(text: string, before: string): boolean {
  const data = jsonIn(text);
  const commands = JSON.stringify(data)?.match(/"!(\\.|[^"\\])*"/g) ?? [];
  return typeof data === 'object' && commands.every((command) => before.includes(command));
}

/**
 * Returns a function that carries changes between the real files and the job's copies. A login goes both ways, because
 * whoever refreshes a token makes the old one void. Binding the file would not do: programs replace it by renaming.
 */
export function followFiles({ path, returns = [], logins = [] }: Copy, copy: string): () => void {
  const read = (file: string) =>
    lstatIfThere(file)?.isFile() ? readBytes(file, 0, limits.resultBytes + 1).bytes.toString() : undefined;
  const files = [...returns, ...logins].map((name) => {
    const [real, own] = [ifThere(() => realpathSync(join(path, name))) ?? join(path, name), join(copy, name)];
    return { real, own, agreed: read(own), isLogin: logins.includes(name) };
  });
  return () => {
    for (const file of files) {
      const [own, real] = [read(file.own), file.isLogin ? read(file.real) : file.agreed];
      const isChanged = own !== undefined && own !== file.agreed && (!file.isLogin || isLogin(own, real ?? ''));
      const [text, target] = isChanged ? [own, file.real] : [real, file.own];
      if (text === undefined || text === file.agreed) continue;
      replaceFile(target, text, file.isLogin ? 0o600 : undefined);
      file.agreed = text;
    }
  };
}
