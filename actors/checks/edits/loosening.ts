import { basename } from 'node:path/posix';
import { orUndefined } from '../../files.js';
import type { Edit } from './find-edits.js';
import { isMakefile } from './kinds.js';

/** A step that could end a script early, hide a failure, or change what a later step means. */
const canBend =
  /\b(exit|return|exec|true|trap|alias|if|case|set|export|cd|cp|mv|rm|sed|include|define|source)\b|[=;|&<>(){}]|^[-.:]/;

const stepsIn = (text: string) =>
  text
    .split(/\n|&&/)
    .map((step) => step.replace(/^[\s"@]+|[\s",]+$/g, '').replace(/\s+/g, ' '))
    .filter((step) => step !== '' && !/^(#(?!!)|\/\/|\.PHONY\b)/.test(step));

/** A restored `package.json` is printed anew, and so may be laid out differently from the agent's. */
const laidOut = (text: string) => orUndefined(() => JSON.stringify(JSON.parse(text), null, 2)) ?? text;

/**
 * False only where the text leaves no doubt: the edit is to comments or spacing, or it only adds plain steps to a script
 * that stops at its first failure.
 */
export function mayLoosen({ path, kind, status }: Edit, was: string, is: string): boolean {
  if (status !== 'modified') return true;
  const [before, after] = basename(path) === 'package.json' ? [laidOut(was), laidOut(is)] : [was, is];
  const [old, added]: [string[], string[]] = [stepsIn(before), []];
  const targets = new Set(old.flatMap((step) => /^\S+:/.exec(step)?.[0] ?? []));
  let kept = 0;
  for (const step of stepsIn(after)) {
    if (step === old[kept]) kept++;
    else added.push(step);
  }
  if (kept < old.length) return true;
  const stopsAtFailure = isMakefile(path) || basename(path) === 'package.json' || /^(set|#!\S+) -\w*e/m.test(before);
  const isPlain = (step: string) =>
    !canBend.test(step) && !step.includes('":') && !targets.has(/^\S+:/.exec(step)?.[0] ?? '');
  // A line of JSON with no key is an item of a list, such as one of paths to ignore.
  const addsItem = basename(path) === 'package.json' && before.split('\n').length !== after.split('\n').length;
  return added.length > 0 && (kind !== 'script' || !stopsAtFailure || addsItem || !added.every(isPlain));
}
