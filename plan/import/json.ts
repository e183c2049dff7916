import { z } from 'zod';
import { limits } from '../limits.js';
import { messageOf } from '../refusal.js';
import { badList, type Source } from './source.js';

/** Also matches invalid JSON, so that the format's reader can report the syntax error. */
export const isJsonWith = ({ path, text = '' }: Source, ...keys: string[]) =>
  (path.endsWith('.json') || /^\s*\{/.test(text)) && keys.every((key) => new RegExp(`"${key}"\\s*:`).test(text));

/** Reads JSON with each number as the text that was typed, so that the id 1.10 is not 1.1. */
export function parseJson(source: Source, text = source.text ?? ''): unknown {
  try {
    JSON.parse(text);
  } catch (error) {
    const offset = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = offset && text === source.text ? text.slice(0, Number(offset)).split('\n').length : undefined;
    throw badList(source, `not valid JSON: ${messageOf(error).replace(/\s+/g, ' ')}`, line);
  }
  let [isInString, depth] = [false, 0];
  const quoted = text.replace(/\\u0000|\\.|["[\]{}]|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isInString = !isInString;
    if (isInString || token === '"') return token === '\\u0000' ? '' : token;
    if (/\d/.test(token)) return `"${token}"`;
    depth += '[{'.includes(token) ? 1 : -1;
    if (depth > limits.nesting) throw badList(source, `nested deeper than the limit of ${limits.nesting}`);
    return token;
  });
  return JSON.parse(quoted);
}

export function validated<Shape extends z.ZodType>(source: Source, shape: Shape, data: unknown): z.output<Shape> {
  const result = shape.safeParse(data);
  if (result.success) return result.data;
  const [{ path = [], message = '' } = {}] = result.error.issues;
  throw badList(source, `${z.core.toDotPath(path) || 'the document'}: ${message}`);
}

export const texts = z.preprocess((value) => [value ?? []].flat(), z.array(z.string()));

/** Text for a prompt. A value that is not a string is included as JSON. */
export const prose = z
  .unknown()
  .optional()
  .transform((value) =>
    [value ?? []]
      .flat()
      .map((each) => (typeof each === 'string' ? each : JSON.stringify(each)))
      .filter((each) => each.trim() !== ''),
  );
