import { InvalidArgumentError } from 'commander';
import ms, { type StringValue } from 'ms';
import { Refusal } from '../plan/refusal.js';

export function count(text: string): number {
  if (!/^[1-9]\d{0,2}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 to 999.');
  return Number(text);
}

export function dollars(text: string): number {
  if (!/^\$?\d*\.?\d+$/.test(text)) throw new InvalidArgumentError('Give an amount in dollars, such as 20 or 7.50.');
  return Number(text.replace('$', ''));
}

/** Parses `07:00` as the next time that the local clock shows it, or else a full date and time. */
export function clockTime(text: string): Date {
  const [, hours, minutes, seconds = 0] = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/.exec(text) ?? [];
  const time = hours === undefined ? new Date(/^\d{4}-\d\d-\d\d[T ]\d/.test(text) ? text : Number.NaN) : new Date();
  // V8 takes 31 February for a day in March.
  const day = text.slice(0, 10);
  const isReal = hours !== undefined || new Date(day).toJSON()?.startsWith(day);
  if (!isReal || Number.isNaN(time.getTime()))
    throw new InvalidArgumentError('Give a time such as 07:00 or 2027-01-31T07:00.');
  if (hours === undefined) return time;
  time.setHours(Number(hours), Number(minutes), Number(seconds), 0);
  if (time.getTime() <= Date.now()) time.setDate(time.getDate() + 1);
  return time;
}

/** Parses the arguments of `set`: an optional task, then `key=value` pairs. */
export function assignments(words: string[]): { task?: string; values: Record<string, string> } {
  const task = words[0]?.includes('=') ? undefined : words[0];
  const pairs = words.slice(task === undefined ? 0 : 1);
  if (pairs.length === 0 || pairs.some((pair) => !pair.includes('='))) {
    throw new Refusal('usage', 'Write each setting as <key>=<value>.', 'For example: ashore set jobs=8');
  }
  const split = (pair: string) => [pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)];
  return { task, values: Object.fromEntries(pairs.map(split)) };
}

export function port(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Give a port from 0 to 65535.');
  return Number(text);
}

export function address(text: string): string {
  if (!/^([\w.-]+|\[[\da-f:]+\]):\d{1,5}$/i.test(text))
    throw new InvalidArgumentError('Give a host and a port, such as 127.0.0.1:7233.');
  return text;
}

export function seconds(text: string): number {
  const [, figure, unit] = /^(\d{1,4})([sm]?)$/.exec(text) ?? [];
  const span = Number(figure) * (unit === 'm' ? 60 : 1);
  if (!(span >= 3)) throw new InvalidArgumentError('Give a duration of 3s or more, such as 90s or 2m.');
  return span;
}

/** In seconds. A bare number is refused, since 30 could be meant as days. */
export function age(text: string): number {
  const span = /^\d+(\.\d+)? ?[a-z]+$/i.test(text) ? ms(text as StringValue) : undefined;
  if (span === undefined) throw new InvalidArgumentError('Give a duration with its unit, such as 12h, 30d or 8w.');
  return span / 1000;
}

export function identifier(text: string): string {
  if (!/^[\p{L}\p{M}\p{N}._-]{1,200}$/u.test(text))
    throw new InvalidArgumentError('It may hold only letters, digits, ".", "_" and "-".');
  return text;
}

export const identifiers = (text: string, earlier: string[] = []) => [...earlier, identifier(text)];
