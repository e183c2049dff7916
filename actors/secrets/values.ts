/** A value that must not be shown or committed, and the variable or file that it comes from. */
export interface Secret {
  name: string;
  value: string;
}

const secretWord =
  /^(\w*(secrets?|tokens?|passwords?|passwd|passphrase|apikey)|pass|pwd|pw|keys?|credentials?|auth|authorization|pat|salt|pepper|dsn|webhook|cookie)$/;
/** A name that ends like this describes a secret, and does not hold one. */
const describes =
  /^(file|path|dir|folder|sock|id|name|user|username|email|host|domain|port|region|type|mode|method|provider|scheme|header|prefix|algorithm|ttl|timeout|expiry|expiration|lifetime|enabled|url|uri|endpoint|issuer|audience|scopes?|fingerprint|cmd|command)$/;
const isPublic = (words: string[]) => words.some((word) => /^(public|publishable|pub|anon|gpg)$/.test(word));

const wordsOf = (name: string) =>
  name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .split(/[^a-z0-9]+/)
    .filter(Boolean);

const placeholder =
  /^(postgres|mysql|redis|admin|root|guest|secret|pass(w(or)?d)?|pwd|token|default|development|production|localhost|false|disabled|enabled|undefined|none|null|user(name)?|bar|baz)\d{0,4}$|change.?me|placeholder|example|^(your|my|dummy|sample|todo|test)([-_ ]?(api|secret|key|token|pass(word)?|value|here))*$|^your[-_ ]|x{5}|\*{3}|^[\d.]+[a-z]{0,2}$|^[<[{%$].*[>\]}%)]$|^\$[A-Z_]+$|^%[sv]$|^(\.{1,2}|~)\/|^(\/[\w.@-]{1,30}){2,}\/?$/i;

export const isPlaceholder = (value: string) => placeholder.test(value);

/** Long, unbroken, and of both letters and digits, as a generated key is. */
export const looksRandom = (value: string) =>
  /(?=[\w+/=-]{0,200}\d)(?=[\w+/=-]{0,200}[a-z])[A-Za-z\d+=]{20}/i.test(value.slice(0, 4000));

/** `isPrivate`: the value comes from a file that is kept out of git, so a random one is secret under any name. */
function secretsOfSetting(name: string, value: string, isPrivate: boolean): Secret[] {
  const password = /^[a-z][\w+.-]*:\/\/[^\s:/@]*:([^\s/]+)@/i.exec(value)?.[1];
  if (password) return password.length >= 6 && !isPlaceholder(password) ? [{ name, value: password }] : [];
  const words = wordsOf(name);
  if (isPublic(words) || isPlaceholder(value) || /^(OLD)?PWD$|^GIT_CONFIG_KEY_/.test(name)) return [];
  const isNamed = words.some((word) => secretWord.test(word));
  const isDescription = describes.test(words.at(-1) ?? '');
  const isSecret =
    (isNamed && !isDescription && value.length >= (words.some((word) => word.includes('pass')) ? 6 : 8)) ||
    ((isNamed || (isPrivate && !isDescription)) && looksRandom(value));
  if (!isSecret) return [];
  const lines = value.split(/\r?\n|\\n/).map((line) => line.trim());
  const parts = lines.length > 1 ? lines.filter((line) => line.length >= 16 && !line.startsWith('-----')) : lines;
  return parts.map((part) => ({ name, value: part }));
}

export const secretsOfVariables = (variables: Array<[string, string]>) =>
  variables.flatMap(([name, value]) => secretsOfSetting(name, value, false));

/** `name=value` or `name: value`, as dotenv, INI, TOML, YAML, JSON and .npmrc write it. */
const setting =
  /([\w.-]{1,100})["']?[ \t]*(?:=|:(?!\/\/)(?=[ \t"']))[ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|(?![{[])(\S.*?)(?=[ \t]+#|[ \t\r]*$))/gm;

export function secretsOfFile(path: string, text: string): Secret[] {
  const settings = [...text.matchAll(setting)].flatMap(([, name = '', double, single, bare]) =>
    secretsOfSetting(name, double ?? single ?? bare ?? '', true),
  );
  // A key file holds only the key, on one line or on many. A certificate is public.
  const bare = text
    .replace(/-----BEGIN (CERTIFICATE|PUBLIC KEY)-----[^-]*/g, '')
    .match(/^[\w+/-]{20,}={0,2}(?=\r?$)/gm);
  return [...settings, ...(bare ?? []).filter(looksRandom).map((value) => ({ name: path, value }))];
}
