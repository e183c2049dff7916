import { accessSync, constants, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, extname } from 'node:path';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { codeOf, lstatIfThere, replaceFile, statIfThere } from '../files.js';

/** Throws if a new plan may not or cannot be written to the path. */
export function requireWritable(path: string, shownAs: string, force: boolean, remedy: string): void {
  if (!force && lstatIfThere(path)) throw new Refusal('usage', `${shownAs} exists, and was left as it is.`, remedy);
  let folder = dirname(path);
  while (!existsSync(folder)) folder = dirname(folder);
  try {
    if (statIfThere(path)?.isDirectory()) throw new Error('it is a folder');
    accessSync(`${folder}/`, constants.W_OK);
  } catch (error) {
    throw new Refusal('usage', `${shownAs} cannot be written (${messageOf(error)}).`, 'Name another file.');
  }
}

/** Returns the path written. Without `force`, an existing file is kept and the new name gets a number. */
export function writePlan(path: string, text: string, force = false): string {
  mkdirSync(dirname(path), { recursive: true });
  if (force) {
    replaceFile(path, text);
    return path;
  }
  const ending = extname(path);
  for (let number = 1; ; number++) {
    const free = number === 1 ? path : `${path.slice(0, path.length - ending.length)}-${number}${ending}`;
    try {
      writeFileSync(free, text, { flag: 'wx' });
      return free;
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
  }
}
