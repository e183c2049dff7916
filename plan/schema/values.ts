import ms, { type StringValue } from 'ms';
import { z } from 'zod';
import { limits } from '../limits.js';
import { nearestClause } from '../nearest.js';

// These schemas accept both strings, which is how a plan file's scalars arrive, and a plan object's typed values.

const expecting = (what: string) => ({
  error: ({ input }: { input?: unknown }) => (input === undefined ? 'is missing' : `must be ${what}`),
});

const textAs = (what: string) =>
  z.preprocess(
    (value) => (typeof value === 'number' || typeof value === 'boolean' ? String(value) : value),
    z.string(expecting(what)).refine((value) => !value.includes('\0'), 'must not hold a NUL character'),
  );

const filled = (schema: typeof anyText) => schema.refine((value) => value.trim() !== '', 'must not be empty');

export const anyText = textAs('text; put it in quotes if it holds ": " or starts with a bracket');

export const text = filled(anyText);

export const agentName = filled(textAs('a name, such as claude; define your own under "agents", and name it here'));

export const command = text.refine(
  (value) => new TextEncoder().encode(value).length <= limits.commandBytes,
  `must be at most ${limits.commandBytes / 1024} KB; put the script in a file, and run that`,
);

export const flag = z.preprocess(
  (value) => (typeof value === 'boolean' ? String(value) : value),
  z.stringbool(expecting('true or false')),
);

export function whole(least: number, most = 1_000_000) {
  const message = `must be a whole number from ${least} to ${most}`;
  return z.preprocess(
    (value) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value),
    z.int(message).min(least, message).max(most, message),
  );
}

const hasUnit = (value: string): value is StringValue => /^\d+(\.\d+)? ?[a-z]+$/i.test(value);

/** In seconds. */
export const duration = z.preprocess((value) => {
  if (typeof value !== 'string') return value;
  return hasUnit(value) ? ms(value) / 1000 : Number(value);
}, z.number('must be a duration such as 90s, 15m or 2h').positive('must be longer than zero'));

export const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess(
    (value) => (value === undefined || Array.isArray(value) ? value : [value]),
    z.array(item, expecting('a list')),
  );

export const name = text.refine(
  (value) => /^[\p{L}\p{M}\p{N}._-]{1,200}$/u.test(value),
  'may hold only letters, digits, ".", "_" and "-", 200 at most',
);

/** A path or a glob below the repository's root. */
export const path = text
  .transform((value) => value.trim().replace(/(?<=^!?)(\.\/)+(?=.)|\/+$/g, ''))
  .refine(
    (value) => !/^$|^\/|(^|\/)(\.\.|\.git)(\/|$)/.test(value),
    'must be a path inside the repository, written from its root',
  );

export const pattern = text.refine((value) => {
  try {
    return Boolean(new RegExp(value));
  } catch {
    return false;
  }
}, 'must be a regular expression; put a backslash before ( [ * + ? to mean the character itself');

/** A strict object that reports each unknown key, with a suggestion. */
export function mapping<Shape extends z.ZodRawShape>(shape: Shape) {
  const explain = (key: string) => `unknown key "${key}"${nearestClause(key, Object.keys(shape))}`;
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys' ? issue.keys.map(explain).join('\0') : 'must be a mapping of keys to values',
  });
}

/** In dollars. */
export const amount = z.preprocess(
  (value) => (typeof value === 'string' && /^\$?\d*\.?\d+$/.test(value) ? Number(value.replace('$', '')) : value),
  z.number('must be an amount in dollars, such as 20 or 7.50').nonnegative('must not be negative'),
);
