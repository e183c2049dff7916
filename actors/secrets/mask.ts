import type { Secret } from './values.js';

// The supervisor masks every job's output as it arrives, so this file loads no library.

/** How the keys of well-known services begin, and the least number of characters that follow. */
const keyOpenings: Record<string, number> = {
  ...Object.fromEntries(['ghp_', 'gho_', 'ghu_', 'ghs_', 'ghr_', 'npm_'].map((opening) => [opening, 36])),
  ...Object.fromEntries(
    ['xoxb-', 'xoxp-', 'xoxa-', 'xapp-', 'glpat-', 'sk_live_', 'rk_live_'].map((each) => [each, 20]),
  ),
  ...Object.fromEntries(
    ['sk-', 'hf_', 'gsk_', 'lin_api_', 'shpat_', 'hvs.', 'ntn_', 'figd_'].map((each) => [each, 32]),
  ),
  github_pat_: 50,
  AIza: 35,
};

const escaped = (text: string) => text.replace(/[^\w\x80-\uffff]/g, '\\$&');
const openings = Object.entries(keyOpenings);
/** `\n` before a key is how a line break looks in an agent's events. */
const atStart = String.raw`(?:(?<![\w-])|(?<=\\[nt])|(?<=\[[\d;]{1,12}m))`;
const pemBody = String.raw`(?:[A-Za-z\d+/=]|(?:\r?\n|(?:\\r)?\\n)[ \t]{0,20})`;
const keys = openings.map(([opening, least]) => `${escaped(opening)}(?=[\\w-]{0,200}[A-Z\\d])[\\w-]{${least},400}`);
const knownKey = new RegExp(
  `${atStart}(?:${keys.join('|')})|(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)${pemBody}{60,8000}`,
  'g',
);
const anyOpening = new RegExp([...openings.map(([opening]) => escaped(opening)), '-----BEGIN '].join('|'));
const unfinishedKey = new RegExp(
  `(?:${openings.map(([opening]) => escaped(opening)).join('|')})[\\w-]{0,400}$|-----BEGIN [A-Z ]{0,31}(?:-{1,4}|-----${pemBody}{0,8000}[\\\\\\r]?)?$`,
);

export const maskOf = (name: string) => `[masked ${name.replace(/[^\w./-]+/g, '-').slice(-60)}]`;
export const holdsMask = (text: string) => /\[masked [\w./-]+\]/.test(text);

/** What takes the place of a secret that was found. */
type Cover = (found: string, name: string) => string;
const whole: Cover = (_, name) => maskOf(name);
const eachLine: Cover = (found, name) => found.replace(/[^\n]+/g, () => maskOf(name));

const maskKeys = (text: string, cover = whole) =>
  anyOpening.test(text)
    ? text.replace(knownKey, (key, heading = '') => heading + cover(key.slice(heading.length), 'key'))
    : text;

/** A value may be printed as it is, in JSON, or in a URL. The longest comes first, since one may hold another. */
function spellingsOf(secrets: Secret[]): Secret[] {
  const spell = (value: string) => [
    value,
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(Buffer.from(value).toString()),
  ];
  return secrets
    .flatMap(({ name, value }) => [...new Set(spell(value))].map((each) => ({ name, value: each })))
    .sort((a, b) => b.value.length - a.value.length);
}

const maskValues = (text: string, spellings: Secret[], cover = whole) =>
  spellings.reduce((rest, { name, value }) => rest.replaceAll(value, () => cover(value, name)), text);

export const mask = (text: string, secrets: Secret[]) => maskKeys(maskValues(text, spellingsOf(secrets)));

/** Gives a function that masks a text and keeps its line breaks. */
export function lineMasker(secrets: Secret[]): (text: string) => string {
  const spellings = spellingsOf(secrets);
  return (text) => maskKeys(maskValues(text, spellings, eachLine), eachLine);
}

/** Masks every text in a value that came from JSON, or will go there. */
export function maskAll<Value>(value: Value, secrets: Secret[]): Value {
  const spellings = spellingsOf(secrets);
  const masked = (_: string, each: unknown) =>
    typeof each === 'string' ? maskKeys(maskValues(each, spellings)) : each;
  return JSON.parse(JSON.stringify(value, masked));
}

/** Masks one stream. The end of a chunk is held back for as long as it could be the start of a secret. */
export function maskStream(secrets: Secret[], pass: (chunk: Buffer) => void) {
  // With one character a byte, a chunk may end anywhere in a character.
  const spellings = spellingsOf(secrets).map(({ name, value }) => ({
    name,
    value: Buffer.from(value).toString('latin1'),
  }));
  const starts = [...spellings.map(({ value }) => value), ...Object.keys(keyOpenings), '-----BEGIN '];
  const longest = Math.max(...starts.map(({ length }) => length));
  let held = '';

  function undecidedFrom(text: string): number {
    const tail = text.slice(-9000);
    const key = unfinishedKey.exec(tail);
    const end = key ? text.length - tail.length + key.index : text.length;
    for (let at = Math.max(text.lastIndexOf('\n') + 1, text.length - longest); at < end; at++)
      if (starts.some((start) => start[0] === text[at] && start.startsWith(text.slice(at)))) return at;
    return end;
  }
  const passOn = (text: string) => text && pass(Buffer.from(maskKeys(text), 'latin1'));

  return {
    take(chunk: Buffer): void {
      const text = maskValues(held + chunk.toString('latin1'), spellings);
      const from = undecidedFrom(text);
      held = text.slice(from);
      passOn(text.slice(0, from));
    },
    end(): void {
      passOn(held);
      held = '';
    },
  };
}

/** The keys in a text that have a well-known opening. */
export const keysIn = (text: string) => [...text.matchAll(knownKey)];
