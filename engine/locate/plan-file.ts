import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, extname, resolve } from 'node:path';
import type { Cluster } from '../../actors/cluster/membership.js';
import { ifThere, realPath } from '../../actors/files.js';
import { nameFunctions, type Role, withRoles } from '../../plan/functions.js';
import { limits } from '../../plan/limits.js';
import type { PlanDocument } from '../../plan/parse/document.js';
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

/** A plan as a file's text, or as an object. A `promptFile` and an extended file are looked for beside `path`. */
export type PlanSource =
  { path: string; shownAs: string; text: string } | { folder: string; data: object; name?: string };

export interface PlanOptions {
  /** In place of the plan's default agent. */
  agent?: string;
  /** Where the run's jobs go from now on: to this cluster's workers, or with null to this machine. */
  cluster?: Cluster | null;
  actors?: Partial<Record<Role, unknown>>;
  /** Hears what could not be carried over, when the plan is another tool's task list. */
  notice?(text: string): void;
  /** Gets the path of each `promptFile` that parsing looks for. */
  promptFiles?: Set<string>;
}

export function stemOf(path: string): string {
  const stem = basename(path, extname(path));
  return stem === 'ashore' ? 'work' : asName(stem);
}

export const asName = (text: string) => text.replace(/[^\p{L}\p{M}\p{N}._-]+/gu, '-').replace(/^[.-]+|-+$/g, '');

function withAgent(document: PlanDocument, agent: string | undefined): PlanDocument {
  const { data } = document;
  if (agent === undefined || typeof data !== 'object' || Array.isArray(data)) return document;
  return {
    ...document,
    data: { ...data, agent },
    lineOf: (path) => (path[0] === 'agent' ? undefined : document.lineOf(path)),
  };
}

/**
 * The texts of the files that a plan extends, by path. Parsing takes a text that is here already, and adds each file
 * that it looks for, with no text if that file cannot be read.
 */
export type ExtendedTexts = Map<string, string | undefined>;

async function documentOf(source: PlanSource): Promise<PlanDocument> {
  if ('data' in source) return { data: nameFunctions(source.data).data, lineOf: () => undefined };
  return (await import('../../plan/parse/document.js')).parsePlanText(source.text, source.shownAs);
}

/** The keys that a plan has or inherits, not yet checked. */
export async function readDocument(source: PlanSource, texts: ExtendedTexts = new Map()): Promise<PlanDocument> {
  const document = await documentOf(source);
  if (Object(document.data).extends === undefined) return document;
  const read = (path: string, shownAs: string) => {
    if (!texts.has(path)) texts.set(path, undefined);
    const text = texts.get(path) ?? readText(path, shownAs, limits.planBytes);
    texts.set(path, text);
    return text;
  };
  const place = 'path' in source ? { path: source.path, folder: dirname(source.path) } : { folder: source.folder };
  return (await import('../../plan/parse/extends.js')).withExtended(document, { ...place, read, identify: realPath });
}

/** zod and yaml take longer to load than `status` takes to run, so they are loaded only here. */
export async function parseSource(
  source: PlanSource,
  { agent, actors, promptFiles }: PlanOptions = {},
  texts?: ExtendedTexts,
): Promise<Plan> {
  const { parsePlan } = await import('../../plan/parse/index.js');
  const folder = 'path' in source ? dirname(source.path) : source.folder;
  const readPrompt = (file: string) => {
    promptFiles?.add(resolve(folder, file));
    return readText(resolve(folder, file), file, limits.promptBytes);
  };
  const document = await readDocument(source, texts);
  const cast = { ...document, data: withRoles(document.data, actors) };
  const defaultName = 'path' in source ? stemOf(source.path) : (source.name ?? 'work');
  return parsePlan(withAgent(cast, agent), { defaultName, readPrompt });
}
