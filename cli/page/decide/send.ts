import { useState } from 'preact/hooks';
import { call, Refused } from '../api.js';
import { store, usePage } from '../store.js';

const unanswered =
  'The inspector did not answer, so this may not have been carried out. Look before you send it again.';

/** Sends decisions, one at a time, and shows each receipt. An error lasts until `subject` changes or the page reconnects. */
export function useSender(subject: unknown) {
  const epoch = usePage(({ epoch }) => epoch);
  const isLost = usePage(({ outage }) => outage !== undefined);
  const [state, setState] = useState<{ isBusy?: boolean; error?: string; subject?: unknown; epoch?: number }>({});

  /** Resolves with whether it was carried out. */
  async function send(path: '/api/command' | '/api/start', body: object): Promise<boolean> {
    setState({ isBusy: true });
    store.trigger.received({});
    try {
      store.trigger.received(await call<{ text: string }>(path, {}, body));
      setState({});
      return true;
    } catch (error) {
      setState({ error: error instanceof Refused ? error.message : unanswered, subject, epoch });
      return false;
    }
  }
  const error = state.subject === subject && state.epoch === epoch ? state.error : undefined;
  return { send, isOff: isLost || state.isBusy === true, error };
}

/** Whether the run on the page takes decisions. */
export const useMayDecide = () => usePage(({ abilities, run }) => abilities.mayDecide && !run?.archive);
