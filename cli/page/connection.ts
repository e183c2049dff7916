import type { Abilities, Update } from '../inspector/protocol.js';
import { call, listen, Refused } from './api.js';
import { store } from './store.js';

const connect = () =>
  listen<Update>('/api/stream', {
    prepare: async () => store.trigger.allowed({ abilities: await call<Abilities>('/api/abilities') }),
    onMessage: (update) => store.trigger.updated({ update }),
    onLost: (cause) => store.trigger.lost({ refusal: cause instanceof Refused ? cause.message : undefined }),
  });

/**
 * Keeps the store up to date. A browser opens only six connections to a server, so of the tabs that are hidden only
 * one stays connected, for the count in its title.
 */
export function followRun(): void {
  let disconnect: (() => void) | undefined;
  let isChosen = false;
  function adjust(): void {
    if (isChosen || !document.hidden) disconnect ??= connect();
    else disconnect = void disconnect?.();
  }
  navigator.locks.request('stream', () => {
    isChosen = true;
    adjust();
    return new Promise(() => {});
  });
  document.addEventListener('visibilitychange', adjust);
  adjust();
}
