import { current, store, usePage } from './store.js';

// A draft is stored under what it is about, such as one question or one line of one commit, so it is never shown
// beside another. Each has an item of its own, so that two tabs do not overwrite each other's.

const prefix = 'draft ';
const keptFor = 30 * 24 * 3600_000;

function readDrafts(): void {
  const drafts: Record<string, string> = {};
  for (const key of Object.keys(localStorage).filter((each) => each.startsWith(prefix))) {
    const { text, at } = JSON.parse(localStorage.getItem(key) ?? '{}');
    if (Date.now() - at < keptFor) drafts[key.slice(prefix.length)] = text;
    else localStorage.removeItem(key);
  }
  store.trigger.drafted({ drafts });
}

export function followDrafts(): void {
  addEventListener('storage', readDrafts);
  readDrafts();
}

/** The key of a draft about these things, in this run. */
export const draftKey = (...about: unknown[]) => JSON.stringify([current().run?.name, ...about]);

/** With no text, the draft is deleted. */
export function setDraft(key: string, text?: string): void {
  const { [key]: _, ...others } = current().drafts;
  store.trigger.drafted({ drafts: text === undefined ? others : { ...others, [key]: text } });
  if (text === undefined) localStorage.removeItem(prefix + key);
  else localStorage.setItem(prefix + key, JSON.stringify({ text, at: Date.now() }));
}

export const useDraft = (key: string) => usePage(({ drafts }) => drafts[key]);
