import { randomUUID } from 'node:crypto';
import { digest } from '../../names.js';
import type { Api } from './api.js';

/**
 * Call this before reading a list, and its result on each entry. Gitea's times have whole seconds, so an entry that
 * changed within the present second may change again and look the same. Its stamp is one that never comes again.
 */
export function stamper(api: Api) {
  const began = Date.now();
  return (entry: { updated_at: number }) =>
    entry.updated_at + 1000 > api.serverTimeAt(began) ? randomUUID() : digest(entry);
}
