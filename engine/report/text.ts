import { stripVTControlCharacters } from 'node:util';
import { failingTestsIn } from '../../actors/checks/failing-tests.js';

/** Strips terminal escapes and control characters from untrusted text. */
export const plain = (text: string) =>
  stripVTControlCharacters(text)
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');

export const oneLine = (text: string) =>
  plain(text)
    .replace(/\s*[\n\t]\s*/g, ' ')
    .trim();

export const lastLines = (text: string, count: number) => text.trimEnd().split('\n').slice(-count).join('\n');

/** The most useful lines of a check's output: the failing tests if they can be found, else the end. */
export const gistOf = (evidence: string, count: number) => lastLines(failingTestsIn(evidence) ?? evidence, count);

export { short } from '../../machines/short.js';
