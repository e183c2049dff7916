import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, type Node, type YAMLError, type YAMLMap } from 'yaml';
import { limits } from '../limits.js';
import { badPlan, type Problem } from '../refusal.js';
import { parseBounded } from './bounded-yaml.js';
import { findPasteArtifacts, startsWithOddSpace } from './pasting.js';

/** A plan's data, with a lookup from a path in that data to a line of the file. */
export interface PlanDocument {
  data: unknown;
  file?: string;
  lineOf(path: readonly PropertyKey[]): number | undefined;
  /** In place of `file`, if the data comes from several. */
  fileOf?(path: readonly PropertyKey[]): string | undefined;
  /** Artifacts of copy and paste in the text, which may explain its errors. */
  pasteArtifacts?(): Problem[];
}

const hints: Partial<Record<YAMLError['code'], string>> = {
  BLOCK_AS_IMPLICIT_KEY: 'put text that holds ": " in quotes, and check the indentation',
  BAD_SCALAR_START: 'put the text in quotes',
  TAB_AS_INDENT: 'indent with spaces',
  MULTIPLE_DOCS: 'a plan is one document, so remove the "---"',
  RESOURCE_EXHAUSTION: `the limit on nesting is ${limits.nesting}`,
};

type Children = Map<unknown, { place: unknown; node: unknown }>;

/** Cached, because a huge plan may have an error under every key. */
const knownChildren = new WeakMap<Node, Children>();

function childrenOf(node: unknown): Children {
  if (!isMap(node) && !isSeq(node)) return new Map();
  const known = knownChildren.get(node);
  if (known) return known;
  const children: Children = new Map();
  if (isMap(node)) {
    for (const { key, value } of node.items) if (isScalar(key)) children.set(key.source, { place: key, node: value });
  } else {
    // Empty items are not in the data, so they must not count here.
    const items = node.items.filter((item) => !isScalar(item) || item.value !== null);
    for (const [index, item] of items.entries()) children.set(index, { place: item, node: item });
  }
  knownChildren.set(node, children);
  return children;
}

/** Valid YAML that quietly means something other than what its writer sees. */
function yamlPitfallIn(source: string, key: string, value: unknown): string | undefined {
  if (['prompt', 'title'].includes(key) && isScalar(value) && value.type === 'PLAIN' && value.range) {
    const cut = /^[ \t]*(#\w+)/.exec(source.slice(value.range[1], value.range[2]))?.[1];
    if (cut) return `YAML reads "${cut}" and the rest of the line as a comment; put the text in quotes`;
  }
  const isProse = ['prompt', 'title', 'context'].includes(key);
  if (!isProse && isScalar(value) && value.type === 'PLAIN' && startsWithOddSpace(value.source ?? ''))
    return 'YAML reads the no-break space here as a letter; type a plain space, or put the text in quotes';
  const [first] = ['verify', 'setup'].includes(key) && isSeq(value) && value.flow ? value.items : [];
  return isScalar(first) && /^-\w /.test(first.source ?? '')
    ? `YAML reads "[ ${first.source} ]" as a list; put the text in quotes`
    : undefined;
}

/** Reads YAML or JSON. Every scalar stays the text that was typed, and a key with no value counts as absent. */
export function parsePlanText(text: string, file: string): PlanDocument {
  const source = text.replace(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0) => lineCounter.linePos(offset).line;
  const document = parseBounded(source, lineCounter, (offset, message) =>
    badPlan([{ file, line: lineAt(offset), message }]),
  );
  const pasteArtifacts = () =>
    findPasteArtifacts(source, document).map(({ offset, message }) => ({ file, line: lineAt(offset), message }));
  if (document.errors.length > 0) {
    const problems = document.errors.slice(0, 20).map(({ code, message, pos }) => ({
      file,
      line: lineAt(pos[0]),
      message: [message.split(/\n|; please/)[0], hints[code]].filter(Boolean).join('; '),
    }));
    // One paste artifact causes parse errors on the valid lines around it, so report only the artifact.
    const causes = pasteArtifacts();
    throw badPlan(causes.length > 0 ? causes : problems);
  }

  const refuse = (node: Node, message: string) => badPlan([{ file, line: lineAt(node.range?.[0]), message }]);
  const anchors = new Map<string, { value: unknown; size: number }>();
  let aliases = 0;
  let values = 0;

  function convert(node: unknown, depth: number): unknown {
    if (!isNode(node)) return undefined;
    if (depth > limits.nesting) throw refuse(node, `nested deeper than the limit of ${limits.nesting}`);
    if (isAlias(node)) {
      const anchor = anchors.get(node.source);
      if (!anchor) throw refuse(node, `"*${node.source}" names no anchor; put text that starts with "*" in quotes`);
      if (++aliases > limits.aliases) throw refuse(node, `more aliases than the limit of ${limits.aliases}`);
      values += anchor.size;
      if (values > limits.expandedValues) {
        throw refuse(node, `aliases expand to more than the limit of ${limits.expandedValues} values`);
      }
      return anchor.value;
    }
    // YAML would drop the "!" of `! grep TODO`, and so turn a check into its opposite.
    if (node.tag?.startsWith('!')) throw refuse(node, 'YAML reads a leading "!" as a tag; put the text in quotes');
    const before = values++;
    const value = contentOf(node, depth);
    if (node.anchor) anchors.set(node.anchor, { value, size: values - before });
    return value;
  }

  function contentOf(node: Node, depth: number): unknown {
    if (isScalar(node)) {
      values += (node.source?.length ?? 0) >> 6;
      return node.value === null ? undefined : node.source;
    }
    if (isSeq(node)) return node.items.map((item) => convert(item, depth + 1)).filter((item) => item !== undefined);
    return isMap(node) ? mappingOf(node, depth) : undefined;
  }

  function mappingOf(node: YAMLMap, depth: number): object {
    const merged: Array<[string, unknown]> = [];
    const own = new Map<string, unknown>();
    for (const pair of node.items) {
      const place = isNode(pair.key) ? pair.key : node;
      const key = convert(pair.key, depth + 1);
      if (typeof key !== 'string') throw refuse(place, 'a key must be a word; put text with brackets in quotes');
      if (key.includes('\0')) throw refuse(place, 'a key must not hold a NUL character');
      if (own.has(key)) throw refuse(place, `"${key}" is given twice; keep one`);
      const pitfall = yamlPitfallIn(source, key, pair.value);
      if (pitfall) throw refuse(place, pitfall);
      const value = convert(pair.value, depth + 1);
      if (key !== '<<') own.set(key, value);
      else {
        for (const each of [value ?? []].flat().reverse()) {
          if (typeof each !== 'object') throw refuse(place, '"<<" needs the alias of a mapping, such as *defaults');
          for (const entry of Object.entries(each)) merged.push(entry);
        }
      }
    }
    return Object.fromEntries([...merged, ...own]);
  }

  function lineOf(path: readonly PropertyKey[]) {
    let node: unknown = document.contents;
    let place = node;
    for (const step of path) {
      const child = childrenOf(node).get(step);
      // A single value written in place of a list has no node for its index.
      if (child) ({ place, node } = child);
      else if (typeof step === 'string') break;
    }
    return lineAt(isNode(place) ? place.range?.[0] : 0);
  }

  return { data: convert(document.contents, 0), file, lineOf, pasteArtifacts };
}
