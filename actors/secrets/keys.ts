import { extname } from 'node:path';
import type { SecretLintRuleContext, SecretLintSourceCode } from '@secretlint/types';
import { keysIn } from './mask.js';
import { isPlaceholder, type Secret } from './values.js';

/** A key in a text, and where it starts. Its name is its kind. */
export type Key = Secret & { index: number };

/** Most changes have nothing of the sort, and need not wait for secretlint to load. */
const mayHoldKey = /(?=[\w+/=-]{0,100}\d)[\w+/=-]{20}|:\/\/[^\s/@]{0,100}:[^\s/@]{1,200}@|_auth/;

/** secretlint does not know Google's or Stripe's keys. */
const unknownToSecretlint = /^(AIza|[sr]k_live_)/;

/** Documentation and tests are full of addresses with a made-up login. */
function isMadeUp(value: string): boolean {
  const [, password, host = ''] = /:\/\/[^\s:/@]*:([^\s/]+)@([^\s/:'"`]*)/.exec(value) ?? [];
  if (password === undefined) return /example|x{8}|0{12}/i.test(value.slice(0, 100));
  const isLocal = /^(localhost|127\.[\d.]+|\[|[^.]*$)|(^|\.)(example(\.\w+)?|test|invalid|local)$/.test(host);
  return isLocal || password.length < 8 || isPlaceholder(password);
}

function sourceOf(filePath: string, content: string): SecretLintSourceCode {
  const position = { line: 1, column: 0 };
  // Only the rule that obeys `secretlint-disable` comments asks for positions, and it is not run.
  return {
    ...{ content, filePath, ext: extname(filePath), contentType: 'text', hasBOM: false, physicalFilePath: undefined },
    getFilePath: () => filePath,
    getPhysicalFilePath: () => undefined,
    locationToRange: () => [0, 0],
    rangeToLocation: () => ({ start: position, end: position }),
    positionToIndex: () => 0,
    indexToPosition: () => position,
  };
}

/** Runs secretlint's rules directly, since its core keeps a record of every call for as long as the process lives. */
async function lint(file: string, text: string): Promise<Key[]> {
  const { rules } = await import('@secretlint/secretlint-rule-preset-recommend');
  const found: Key[] = [];
  for (const rule of rules.filter(({ meta }) => meta.type === 'scanner' && !meta.id.endsWith('-comments'))) {
    const name = rule.meta.id.replace(/.*-rule-/, '');
    const context: SecretLintRuleContext = {
      sharedOptions: {},
      createTranslator: () => (messageId, data) => ({ message: '', messageId: String(messageId), data }),
      ignore() {},
      report({ message, range: [index, end] }) {
        // Some rules' ranges start at the setting's name, and have only the length of its value.
        const quoted = Object.values(Object(message.data)).filter((each) => typeof each === 'string');
        const value = quoted.find((each) => each.length >= end - index && text.includes(each, index));
        found.push({ name, value: value ?? text.slice(index, end), index });
      },
    };
    await rule.create(context, {}).file?.(sourceOf(file, text));
  }
  return found;
}

/** The keys of known kinds in some of a file's text. */
export async function findKeys(file: string, text: string): Promise<Key[]> {
  if (!mayHoldKey.test(text)) return [];
  const others = keysIn(text)
    .filter(([value]) => unknownToSecretlint.test(value))
    .map(({ 0: value, index }) => ({ name: value.startsWith('AIza') ? 'google' : 'stripe', value, index }));
  return [...(await lint(file, text)), ...others].filter(({ value }) => value.trim() !== '' && !isMadeUp(value));
}

/** The keys in a text, line by line, as values to mask. */
export const keysToMask = async (text: string): Promise<Secret[]> =>
  (await findKeys('text', text)).flatMap(({ name, value }) =>
    value
      .split(/\r?\n|\\n/)
      .flatMap((line) => (line.trim().length >= 12 && !line.includes('-----') ? { name, value: line.trim() } : [])),
  );
