import { z } from 'zod';
import { limits } from '../limits.js';
import { messageOf } from '../refusal.js';
import { type Source, unreadable } from './source.js';

/** It need not be valid, so that its reader can say what is wrong with it. */
export const isJsonWith = ({ path, text = '' }: Source, ...keys: string[]) =>
  (path.endsWith('.json') || /^\s*\{/.test(text)) && keys.every((key) => new RegExp(`"${key}"\\s*:`).test(text));

/** Reads JSON with each number as the text that was typed, so that the id 1.10 is not 1.1. */
export function parseJson(source: Source, text = source.text ?? ''): unknown {
  try {
    JSON.parse(text);
  } catch (error) {
    const offset = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = offset && text === source.text ? text.slice(0, Number(offset)).split('\n').length : undefined;
    throw unreadable(source, `not valid JSON: ${messageOf(error).replace(/\s+/g, ' ')}`, line);
  }
  let [isInString, depth] = [false, 0];
  const quoted = text.replace(/\\u0000|\\.|["[\]{}]|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isInString = !isInString;
    if (isInString || token === '"') return token === '\\u0000' ? '' : token;
    if (/\d/.test(token)) return `"${token}"`;
    depth += '[{'.includes(token) ? 1 : -1;
    if (depth > limits.nesting) throw unreadable(source, `nested deeper than the limit of ${limits.nesting}`);
    return token;
  });
  return JSON.parse(quoted);
}

export function shaped<Shape extends z.ZodType>(source: Source, shape: Shape, data: unknown): z.output<Shape> {
  const result = shape.safeParse(data);
  if (result.success) return result.data;
  const [{ path = [], message = '' } = {}] = result.error.issues;
  throw unreadable(source, `${z.core.toDotPath(path) || 'the document'}: ${message}`);
}

/** One text, several, or none. */
export const texts = z.preprocess((value) => [value ?? []].flat(), z.array(z.string()));

/** Words for an agent. Whatever else stands where text is expected is shown to it as JSON. */
export const prose = z
  .unknown()
  .optional()
  .transform((value) =>
    [value ?? []]
      .flat()
      .map((each) => (typeof each === 'string' ? each : JSON.stringify(each)))
      .filter((each) => each.trim() !== ''),
  );
