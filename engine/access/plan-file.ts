import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, extname, resolve } from 'node:path';
import { ifThere } from '../../actors/files.js';
import { limits } from '../../plan/limits.js';
import type { Plan } from '../../plan/plan.js';
import { messageOf, Refusal } from '../../plan/refusal.js';

/** A file's text, without the byte order mark that some editors add. */
export function readText(path: string, shownAs: string, limit: number): string {
  const refuse = (what: string, remedy: string) => new Refusal('plan', `${shownAs} ${what}.`, remedy);
  const stats = ifThere(() => statSync(path));
  if (!stats)
    throw refuse('does not exist', 'Write a plan there, or name one with -f <plan>. To see one run: ashore demo');
  if (!stats.isFile()) throw refuse('is not a file', 'Name a YAML or JSON file.');
  if (stats.size > limit) throw refuse(`is larger than the limit of ${limit / 1024 / 1024} MB`, 'Split it.');
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw refuse(`cannot be read as UTF-8 text (${messageOf(error)})`, 'Save it as UTF-8.');
  }
}

/** A plan as a file's text, or as an object. `path` is where a `promptFile` is looked for. */
export type PlanSource = { path: string; shownAs: string; text: string } | { folder: string; data: object };

/** zod and yaml take longer to load than `status` takes to run, so they are loaded only here. */
export async function parseSource(source: PlanSource): Promise<Plan> {
  const { parsePlan } = await import('../../plan/parse.js');
  const folder = 'path' in source ? dirname(source.path) : source.folder;
  const readPrompt = (file: string) => readText(resolve(folder, file), file, limits.promptBytes);
  if ('data' in source)
    return parsePlan({ data: source.data, lineOf: () => undefined }, { defaultName: 'work', readPrompt });

  const { parsePlanText } = await import('../../plan/document.js');
  const stem = basename(source.path, extname(source.path))
    .replace(/[^\p{L}\p{M}\p{N}._-]+/gu, '-')
    .replace(/^[.-]+|-+$/g, '');
  return parsePlan(parsePlanText(source.text, source.shownAs), {
    defaultName: stem === 'ashore' ? 'work' : stem,
    readPrompt,
  });
}
