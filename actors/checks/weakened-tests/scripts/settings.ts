import type { Objection } from '../../change.js';
import type { Settings } from '../language.js';
import { readSource } from '../source.js';
import { isHarmless, narrows } from './selection.js';

interface SettingsFile {
  path: string;
  rules: Settings;
  before: string | undefined;
  after: string | undefined;
}

const LONGEST_VALUE = 4000;
/** The `include` and `exclude` of these say nothing about which tests run. */
const NOT_ABOUT_TESTS =
  /\b(?:coverage|optimizeDeps|deps|typecheck|benchmark|jacoco\w*|sourceSets|dependencies|jar)"?\s{0,9}:?\s{0,9}\{/g;

function relevantText(raw: string, rules: Settings): string {
  const { uncommented, skip } = readSource(raw, rules.literals);
  let kept = '';
  let done = 0;
  for (const match of uncommented.matchAll(NOT_ABOUT_TESTS)) {
    if (match.index < done) continue;
    kept += uncommented.slice(done, match.index);
    done = skip(match.index + match[0].length - 1);
  }
  kept += uncommented.slice(done);
  return rules.section ? (kept.match(rules.section) ?? []).join('\n') : kept;
}

/** The value after a key: a bracketed list, an XML element's text, or a line and the lines that continue it. */
function valueAt(text: string, from: number): string {
  const rest = text.slice(from, from + LONGEST_VALUE);
  const value =
    /^[ \t]*[[(](?:"[^"\n]*"|'[^'\n]*'|[^"'\])])*/.exec(rest) ??
    (text[from - 1] === '>' ? /^[^<]*/.exec(rest) : null) ??
    /^[ \t]*(?:"[^"\n]*"|'[^'\n]*')(?:, *(?:"[^"\n]*"|'[^'\n]*'))*/.exec(rest) ??
    /^.*(?:\n[ \t]*- .*|\n[ \t]+[^\s=:]+$)*/m.exec(rest);
  return value?.[0] ?? '';
}

function itemsOf(value: string): string[] {
  const strings = value.match(/"[^"\n]*"|'[^'\n]*'/g)?.map((item) => item.slice(1, -1));
  return strings ?? value.split(/[\s[\]()]+/).filter((item) => /[^-,]/.test(item));
}

function entriesOf(text: string, keys: RegExp | undefined): { key: string; items: string[] }[] {
  const entries = [];
  let done = 0;
  for (const match of keys ? text.matchAll(keys) : []) {
    if (match.index < done) continue;
    const from = match.index + match[0].length;
    const value = valueAt(text, from);
    done = from + value.length;
    entries.push({ key: /\w[\w.-]*/.exec(match[0])?.[0] ?? '', items: itemsOf(value) });
  }
  return entries;
}

function read(raw: string | undefined, rules: Settings) {
  const text = relevantText(raw ?? '', rules);
  // Maps each exclusion and switch to the text to quote for it.
  const exclusions = new Map<string, string>();
  for (const { key, items } of entriesOf(text, rules.excludes)) {
    for (const item of items) if (!isHarmless(item)) exclusions.set(item, `${key}: ${item}`);
  }
  for (const found of (rules.switches && text.match(rules.switches)) ?? []) {
    exclusions.set(found.replace(/[\s"']/g, ''), found.trim().replace(/\s+/g, ' '));
  }
  const selections = new Map<string, string[]>();
  for (const { key, items } of entriesOf(text, rules.selects)) {
    const patterns = selections.get(key) ?? [];
    for (const item of items) {
      if (!item.startsWith('!')) patterns.push(item);
      else if (!isHarmless(item)) exclusions.set(item, `${key}: ${item}`);
    }
    selections.set(key, patterns);
  }
  return { text, exclusions, selections };
}

export function judgeSettings(files: SettingsFile[], destinations: Set<string>): Objection[] {
  const readings = files.map((file) => ({
    file,
    old: read(file.before, file.rules),
    now: read(file.after, file.rules),
  }));
  // A setting that left one file may turn up in another, as from package.json to jest.config.js.
  const departed = new Set(
    readings.flatMap(({ old, now }) => [...old.exclusions.keys()].filter((key) => !now.exclusions.has(key))),
  );
  const departedSelections = new Map(
    readings.flatMap(({ old, now }) => [...old.selections].filter(([key]) => !now.selections.has(key))),
  );
  return readings.flatMap(({ file, old, now }) => {
    if (file.after === undefined) return [];
    const evidence = [...now.exclusions]
      .filter(([key]) => !old.exclusions.has(key) && !departed.has(key))
      .map(([, quote]) => quote);
    for (const [key, patterns] of now.selections) {
      const earlier = old.selections.get(key) ?? departedSelections.get(key) ?? [];
      if (file.before !== undefined && old.selections.has(key) && earlier.length === 0) continue;
      if (narrows(earlier, patterns, destinations)) evidence.push(`${key}: ${patterns.join(', ')}`);
    }
    const { needs } = file.rules;
    const needed = needs?.was.exec(old.text);
    if (needed && !needs?.stays.test(now.text)) evidence.push(`removed: ${needed[0]}`);
    if (evidence.length === 0) return [];
    const title = `The settings in ${file.path} now leave out tests or their failures`;
    return [{ title, file: file.path, evidence: evidence.slice(0, 10).join('\n') }];
  });
}
