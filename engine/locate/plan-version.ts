import { basename, dirname, join, resolve } from 'node:path';
import { orUndefined, realPath } from '../../actors/files.js';
import { digest } from '../../actors/names.js';
import type { KeptTask } from '../../plan/added.js';
import { limits } from '../../plan/limits.js';
import { type ExtendedTexts, readText } from './plan-file.js';
import { type ExtendedFile, type Origin, sourceFrom } from './run-location.js';

/** A file that is itself a link keeps its name, since that is the name that git and an agent would change. */
export const inRealFolder = (path: string) => join(realPath(dirname(path)), basename(path));

export const extendedFrom = (root: string, texts: ExtendedTexts): ExtendedFile[] =>
  [...texts].map(([path, text]) => ({
    source: sourceFrom(root, inRealFolder(path)),
    text: text === undefined ? null : digest(text),
  }));

/** The same files, as they are on disk now. */
export function readAgain(root: string, extended: ExtendedFile[] = []): ExtendedFile[] {
  return extended.map(({ source }) => {
    const text = orUndefined(() => readText(resolve(root, source), source, limits.planBytes));
    return { source, text: text === undefined ? null : digest(text) };
  });
}

/** Each file of either list once. While a run keeps its own version, it watches and protects the files of both. */
export function eitherOf(first: ExtendedFile[] = [], second: ExtendedFile[] = []): ExtendedFile[] {
  return [...new Map([...first, ...second].map((file) => [file.source, file])).values()];
}

/** The keys of an origin that tell one version of a plan from another. `own` is the digest of the plan file. */
export function versionFrom(
  own: string | null,
  extended: ExtendedFile[],
  added: readonly KeptTask[],
): Pick<Origin, 'text' | 'ownText' | 'extended'> {
  if (extended.length + added.length === 0) return { text: own };
  return { text: digest([own, extended, added]), ownText: own ?? undefined, extended };
}
