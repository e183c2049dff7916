import { unescape as decoded } from 'node:querystring';

/** A value that must not be shown or committed, and the variable or file that it comes from. */
export interface Secret {
  name: string;
  value: string;
}

const secretWord =
  /^(\w*(secret|token|password|passwd|passphrase|apikey)s?|pass|pwd|pw|credentials?|authorization|pat)$/;
/** These name many things that are no secret, such as a cache's key. */
const vagueWord = /^(keys?|auth|salt|pepper|dsn|webhook|cookie|sig|signature|sk)$/;
const kindOfKey = /^(api|secret|private|access|signing|encryption|master|app|license|account|service)$/;
const qualifier = /^(\d+|base|value|old|new|prod|production|dev|test|live|staging|local)$/;
/** A name that ends like this describes something, and a random value under it is an id. */
const describes =
  /^(file|path|dir|folder|sock|id|arn|name|user|username|email|host|domain|url|uri|endpoint|address|bucket|issuer|audience|fingerprint|hash|sha|commit|version|model|cmd|command)$/;
const isPublic = (words: string[]) => words.some((word) => /^(public|publishable|pub|anon|gpg)$/.test(word));

const wordsOf = (name: string) =>
  name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .split(/[^a-z0-9]+/)
    .filter(Boolean);

const placeholder = new RegExp(
  [
    String.raw`^(postgres|mysql|redis|admin|root|secret|pass(w(or)?d)?|token|development|production|localhost|undefined|user(name)?)\d{0,4}$`,
    '^(your|my|dummy|sample|todo|test)([-_ ]?(api|secret|key|token|pass(word)?|value|here))*$',
    String.raw`change.?me|placeholder|example|^your[-_ ]|x{5}|\*{3}|^(0123|1234)\d*$`,
    // A reference to another value, or a path.
    String.raw`^<.*>$|^\[.*\]$|^\$?\{.*\}$|^\$\(.*\)$|^%\w+%$|^\$[a-z_]+$|^(\.{1,2}|~)/|^(/[\w.@-]{1,30}){2,}/?$`,
  ].join('|'),
  'i',
);

export const isPlaceholder = (value: string) => placeholder.test(value);

/** Long, and with letters and digits mixed as they are in a generated key and not in a name. */
export const looksRandom = (value: string) =>
  (value.slice(0, 4000).match(/[\w+/=-]{20,}/g) ?? []).some(
    (run) => (run.match(/[a-z]\d|\d[a-z]/gi) ?? []).length >= 3 || /^(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[^_/-]+$/.test(run),
  );

function isSecretUnder(name: string, value: string, isPrivate: boolean): boolean {
  const words = wordsOf(name);
  while (words.length > 1 && qualifier.test(words.at(-1) ?? '')) words.pop();
  const last = words.at(-1) ?? '';
  if (isPublic(words) || isPlaceholder(value) || /^(OLD)?PWD$|^GIT_CONFIG_KEY_/.test(name)) return false;
  const isPassword = /pass|^pwd?$/.test(last);
  // Masking a short word or a count would garble every text that has it.
  if (/^[a-z]{0,8}$/i.test(value) || (/^[\d.]+[a-z]{0,2}$/.test(value) && !(isPassword && value.length >= 8)))
    return false;
  if (secretWord.test(last) || (/^keys?$/.test(last) && kindOfKey.test(words.at(-2) ?? '')))
    return value.length >= (isPassword ? 6 : 8);
  if (vagueWord.test(last) && /^(?=.*\d)(?=.*[a-z])\S{12,}$/i.test(value)) return true;
  const isHinted = words.some((word) => secretWord.test(word) || vagueWord.test(word));
  return (
    looksRandom(value) && (isHinted ? !/^(file|path|dir|sock|id)$/.test(last) : isPrivate && !describes.test(last))
  );
}

/** `isPrivate`: the value comes from a file of settings that is kept out of git, so a random one is secret under any name. */
function secretsOfSetting(name: string, value: string, isPrivate: boolean): Secret[] {
  const login = /:\/\/[^\s:/@]*:([^\s/]+)@/.exec(value)?.[1];
  const inner = [
    ...(login ? [['password', login]] : []),
    // The parameters of a URL or a connection string.
    ...[...value.matchAll(/[?&;]([\w-]+)=([^&;\s]+)/g)].map(([, key, each]) => [key, each]),
  ].flatMap(([key = '', each = '']) => (isSecretUnder(key, each, false) ? [each, decoded(each)] : []));
  const whole = inner.length === 0 && !login && isSecretUnder(name, value, isPrivate);
  // dotenv ends a value that has no quotes at any `#`.
  const lines = whole ? [...value.split(/\r?\n|\\n/), ...(/^[^#\s]{8,}(?=#)/.exec(value) ?? [])] : [];
  const parts = lines
    .map((line) => line.trim())
    .filter((line) => !line.includes('-----') && (line === value || line.length >= 8));
  return [...inner, ...parts].map((part) => ({ name, value: part }));
}

export const secretsOfVariables = (variables: Array<[string, string]>) =>
  variables.flatMap(([name, value]) => secretsOfSetting(name, value, false));

const quoted = String.raw`"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|\x60([^\x60\n]*)\x60`;
/** `name = "value"`, `name: "value"`, and PHP's `'name' => 'value'` and `define('name', 'value')`. */
const inSource = new RegExp(
  String.raw`([\w.-]{1,100})(?:["']?[ \t]*(?:=>?|:)|(?<=define\([^,]*)["'],)[ \t]*(?:${quoted})`,
  'g',
);
/** As dotenv, INI, YAML and .npmrc write it, with no quotes. */
const bare = /([\w.-]{1,100})[ \t]*(?:=|: )[ \t]*([^\s"'`{[].*?)(?=[ \t]+#|[ \t\r]*$)/gm;
const otherForms = [
  /<([\w.-]{1,100})>([^<\s]{1,500})</g,
  // .netrc
  /(?<=^|\s)(password)[ \t]+([^\s=:]\S*)/g,
];
const pgpass = /^(?:[^:\n]*:){4}(.+?)\r?$/gm;

export function secretsOfFile(path: string, text: string): Secret[] {
  const isSource = /\.([cm]?[jt]sx?|py|rb|php|go|java|kt|rs|cs|exs?)$/.test(path);
  const forms = isSource ? [inSource] : [inSource, bare, ...otherForms];
  const settings = forms.flatMap((form) =>
    [...text.matchAll(form)].flatMap(([, name = '', ...values]) =>
      secretsOfSetting(name, values.find(Boolean) ?? '', !isSource),
    ),
  );
  const passwords = path.endsWith('pgpass')
    ? [...text.matchAll(pgpass)].flatMap(([, value = '']) => secretsOfSetting('password', value, true))
    : [];
  // A key may have lines of its own. A certificate is public.
  const lines = text
    .replace(/-----BEGIN (CERTIFICATE|PUBLIC KEY)-----[^-]*/g, '')
    .match(/(?<=^[ \t]*)[\w+/-]{20,}={0,2}(?=\r?$)/gm);
  const keys = (isSource ? [] : (lines ?? [])).filter(looksRandom).map((value) => ({ name: path, value }));
  return [...settings, ...passwords, ...keys];
}
