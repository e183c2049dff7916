import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { expandHome } from '../home.js';
import { limits } from '../limits.js';
import { isMapping, type Mapping, mapValues } from '../mapping.js';
import { badPlan, messageOf } from '../refusal.js';
import { type PlanDocument, parsePlanText } from './document.js';

export interface Place {
  /** The folder that the plan's paths are relative to. */
  folder: string;
  /** The plan's own file, unless the plan is an object. */
  path?: string;
  /** Returns a file's text, or throws. */
  read(path: string, shownAs: string): string;
  /** A path that is the same for all the names of one file. */
  identify(path: string): string;
}

type Layer = PlanDocument & { data: Mapping };

/** These say which run a plan is, and what that run does. */
const notInherited = ['name', 'branch', 'source', 'tasks'];

/** Other inherited keys name the entries of these, so a plan that adds an entry keeps the rest. */
const mergedByName = ['agents', 'env'];

/** The entries of `repos` in a file at `from`, as a file at `to` would write them. */
function movedRepos(repos: unknown, from: string, to: string): unknown {
  const moved = (path: unknown) =>
    typeof path === 'string' && path.trim() !== '' && !isAbsolute(expandHome(path))
      ? relative(to, resolve(from, path)) || '.'
      : path;
  if (from === to) return repos;
  return mapValues(repos, (entry) => (isMapping(entry) ? { ...entry, path: moved(entry.path) } : moved(entry)));
}

/** The plan, and then the inherited keys of each file in its chain of `extends`. */
function layersOf(top: Layer, place: Place): Layer[] {
  const layers = [top];
  const seen = place.path === undefined ? [] : [place.identify(place.path)];
  for (let [layer, folder] = [top, place.folder]; layer.data.extends !== undefined; ) {
    const { data, file, lineOf } = layer;
    const refuse = (what: string) => badPlan([{ file, line: lineOf(['extends']), message: `extends ${what}` }]);
    if (typeof data.extends !== 'string' || data.extends.trim() === '' || data.extends.includes('\0'))
      throw refuse('must be the path of one plan file');
    const named = expandHome(data.extends);
    const shownAs = isAbsolute(named) ? named : join(dirname(file ?? '.'), named);
    const path = resolve(folder, named);
    if (seen.includes(place.identify(path))) {
      const chain = [...layers.flatMap((each) => each.file ?? []), shownAs];
      throw refuse(`makes a cycle: ${chain.join(' → ')}; remove one of these links`);
    }
    if (layers.length > limits.extendedFiles)
      throw refuse(`makes a chain of more files than the limit of ${limits.extendedFiles}`);
    seen.push(place.identify(path));

    let text: string;
    try {
      text = place.read(path, shownAs);
    } catch (error) {
      throw refuse(`cannot be followed: ${messageOf(error)}`);
    }
    const document = parsePlanText(text, shownAs);
    // A file that an editor has just emptied must not pass for a plan with no checks.
    if (!isMapping(document.data)) throw refuse(`names ${shownAs}, which is not a mapping of a plan's keys`);
    folder = dirname(path);
    const keys = Object.entries({ ...document.data, repos: movedRepos(document.data.repos, folder, place.folder) });
    layer = { ...document, data: Object.fromEntries(keys.filter(([key]) => !notInherited.includes(key))) };
    layers.push(layer);
  }
  return layers;
}

const givenIn = (mapping: Mapping) => Object.entries(mapping).filter(([, value]) => value !== undefined);

/** The plan with the keys that it inherits. An error in one of those is reported in the file that has it. */
export function withExtended(document: PlanDocument, place: Place): PlanDocument {
  if (!isMapping(document.data) || document.data.extends === undefined) return document;
  const layers = layersOf({ ...document, data: document.data }, place);
  const merged = new Map<string, unknown>();
  for (const [key, value] of layers.toReversed().flatMap(({ data }) => givenIn(data))) {
    const before = merged.get(key);
    const adds = mergedByName.includes(key) && isMapping(before) && isMapping(value);
    merged.set(key, adds ? { ...before, ...Object.fromEntries(givenIn(value)) } : value);
  }

  const writerOf = ([key = '', name]: readonly PropertyKey[]) => {
    const having = layers.filter(({ data }) => data[String(key)] !== undefined);
    const hasName = ({ data }: Layer) => Object(data[String(key)])[String(name)] !== undefined;
    return (mergedByName.includes(String(key)) && having.find(hasName)) || having[0] || document;
  };
  return {
    data: Object.fromEntries(merged),
    file: document.file,
    fileOf: (path) => writerOf(path).file,
    lineOf: (path) => writerOf(path).lineOf(path),
    pasteArtifacts: () => layers.flatMap((layer) => layer.pasteArtifacts?.() ?? []),
  };
}
