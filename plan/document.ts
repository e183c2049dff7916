import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, type Node, parseDocument, type YAMLError } from 'yaml';
import { limits } from './limits.js';
import { badPlan } from './refusal.js';

/** A plan's data, and the way back from a place in that data to a line of the file. */
export interface PlanDocument {
  data: unknown;
  file?: string;
  lineOf(path: readonly PropertyKey[]): number | undefined;
}

const hints: Partial<Record<YAMLError['code'], string>> = {
  BLOCK_AS_IMPLICIT_KEY: 'put text that holds ": " in quotes, and check the indentation',
  TAB_AS_INDENT: 'indent with spaces',
  MULTIPLE_DOCS: 'a plan is one document, so remove the "---"',
  RESOURCE_EXHAUSTION: `the limit on nesting is ${limits.nesting}`,
};

/** Reads YAML or JSON. Every scalar stays the text that was typed, and a key with no value counts as absent. */
export function parsePlanText(source: string, file: string): PlanDocument {
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { lineCounter, prettyErrors: false });
  const lineAt = (offset = 0) => lineCounter.linePos(offset).line;
  if (document.errors.length > 0) {
    const problems = document.errors.slice(0, 20).map(({ code, message, pos }) => ({
      file,
      line: lineAt(pos[0]),
      message: [message.split(/\n|; please/)[0], hints[code]].filter(Boolean).join('; '),
    }));
    throw badPlan(problems);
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
    if (!isMap(node)) return undefined;
    const pairs = node.items.map(({ key, value }) => [String(convert(key, depth)), convert(value, depth + 1)] as const);
    const merged = pairs.flatMap(([key, value]) => (key === '<<' ? [value ?? []].flat().reverse() : []));
    const own = pairs.filter(([key]) => key !== '<<');
    return Object.fromEntries([...merged.flatMap((each) => Object.entries(each)), ...own]);
  }

  function lineOf(path: readonly PropertyKey[]) {
    let node: unknown = document.contents;
    let place = node;
    for (const step of path) {
      if (isMap(node) && typeof step === 'string') {
        const pair = node.items.find(({ key }) => isScalar(key) && key.source === step);
        if (!pair) break;
        [place, node] = [pair.key, pair.value];
      } else if (isSeq(node) && typeof step === 'number') {
        node = place = node.items[step] ?? place;
      }
    }
    return lineAt(isNode(place) ? place.range?.[0] : 0);
  }

  return { data: convert(document.contents, 0), file, lineOf };
}
