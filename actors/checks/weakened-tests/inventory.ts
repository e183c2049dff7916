import { findAssertions, type Statement, statementAt } from './assertions.js';
import type { Language } from './language.js';
import { wordsOf } from './literals.js';
import { type Block, type Marks, outline } from './outline.js';
import { basesIn, findExits, type Reach, reachIn } from './reachability.js';
import { readSource } from './source.js';

export interface Assertion {
  text: string;
  /** Only the words of the text, which a formatter does not change. */
  key: string;
  /** 1, or for a call to a helper, the number of assertions in the helper. */
  weight: number;
}

export interface Test extends Reach {
  file: string;
  line: number;
  suite: string;
  name: string;
  /** The test is a whole file of assertions that declares no test. */
  script: boolean;
  discovered: boolean;
  marks: Marks;
  /** A changed file has a subclass of the test's abstract class. */
  inherited: boolean;
  words: string[];
  assertions: Assertion[];
  /** The file's words outside any test body, where a table of cases may be. */
  surroundings: Set<string>;
}

export interface TestFile {
  path: string;
  text: string;
  language: Language;
}

const CALL = /(?<![\w$])(?:self\.|this\.)?([\w$]+)(?=\(| [\w"@:])/g;

function parse({ path, text, language }: TestFile) {
  const source = readSource(text, language.literals);
  const outlined = outline(source, language);
  const script = !outlined.blocks.some(({ kind }) => kind === 'test') && language.scripts?.test(path) === true;
  return { path, language, source, ...outlined, script, direct: findAssertions(source, language) };
}

type Parsed = ReturnType<typeof parse>;

function weighHelpers(files: Parsed[]): Map<string, number> {
  const weights = new Map<string, number>();
  for (const { direct, blockAt } of files) {
    const counts = new Map<Block, number>();
    for (const { at } of direct) counts.set(blockAt(at), (counts.get(blockAt(at)) ?? 0) + 1);
    for (const [{ kind, name }, count] of counts) {
      if (kind === 'helper') weights.set(name, Math.max(count, weights.get(name) ?? 0));
    }
  }
  return weights;
}

function testsOf(parsed: Parsed, shared: Map<string, number>, bases: Set<string>): Test[] {
  const { path, language, source, file, blocks, script, direct } = parsed;
  const { code } = source;
  const blockAt = script ? () => file : parsed.blockAt;
  const exits = findExits(source, blockAt);
  const reachOf = reachIn(code, blocks, exits, language);
  const surroundings = new Set<string>();
  const tests = new Map<Block, Test>();
  for (const block of script ? [file] : blocks.filter(({ kind }) => kind === 'test')) {
    const reach = reachOf(block);
    tests.set(block, {
      file: path,
      line: source.line(block.start),
      suite: block.parent?.name ?? '',
      name: block.name,
      script,
      discovered: language.discovered.test(path),
      marks: block.marks,
      ...reach,
      inherited: bases.has(reach.abstractClass ?? ''),
      words: [],
      assertions: [],
      surroundings,
    });
  }

  for (const { 0: word, index } of source.uncommented.matchAll(/[\p{L}\p{N}_]+/gu)) {
    const holder = blockAt(index);
    const test = index >= holder.body ? tests.get(holder) : undefined;
    if (test) test.words.push(word);
    else surroundings.add(word);
  }

  const add = ({ at, text }: Statement, weight: number) => {
    const holder = blockAt(at);
    if (at > (exits.get(holder) ?? at)) return;
    tests.get(holder)?.assertions.push({ text, key: wordsOf(text).join(' '), weight });
  };
  const local = weighHelpers([parsed]);
  const calls = new Map<number, number>();
  for (const { 1: name = '', index } of script ? [] : code.matchAll(CALL)) {
    const weight = local.get(name) ?? shared.get(name);
    const isMethod = code[index - 1] === '.';
    if (weight && !isMethod && index >= blockAt(index).body) calls.set(index, weight);
  }
  for (const statement of direct) if (!calls.has(statement.at)) add(statement, 1);
  for (const [at, weight] of calls) add(statementAt(source, at), weight);

  // Drop blocks that only contain others: a test around subtests, or a module with no assertion.
  const containers = new Set([file, ...blocks.map(({ parent }) => parent)]);
  return [...tests]
    .filter(([block, test]) => test.assertions.length > 0 || !containers.has(block))
    .map(([, test]) => test);
}

export function takeInventory(files: TestFile[]): Test[] {
  const parsed = files.map(parse);
  const helpers = weighHelpers(parsed.filter(({ path, language }) => language.scripts?.test(path)));
  const bases = new Set(parsed.flatMap(({ source, language }) => basesIn(source.code, language)));
  return parsed.flatMap((file) => testsOf(file, helpers, bases));
}
