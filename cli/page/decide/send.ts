import { useState } from 'preact/hooks';
import { call, Refused } from '../api.js';
import { store, usePage } from '../store.js';

const unanswered =
  'The inspector did not answer, so this may not have been carried out. Look before you send it again.';

/** Sends a form's decisions, one at a time. `form` names it, so that a refusal is shown there and nowhere else. */
export function useSender(form: string) {
  const isLost = usePage(({ outage }) => outage !== undefined);
  const error = usePage(({ reply }) => (reply?.refusedAt === form ? reply.text : undefined));
  const [isBusy, setBusy] = useState(false);

  /** Resolves with whether it was carried out. */
  async function send(path: '/api/command' | '/api/start', body: object): Promise<boolean> {
    setBusy(true);
    const reply = await call<{ text: string }>(path, {}, body).then(
      ({ text }) => ({ text, refusedAt: undefined }),
      (cause) => ({ text: cause instanceof Refused ? cause.message : unanswered, refusedAt: form }),
    );
    store.trigger.replied({ reply: { ...reply, at: Date.now() } });
    setBusy(false);
    return reply.refusedAt === undefined;
  }
  return { send, isOff: isLost || isBusy, error };
}

/** Whether the run on the page takes decisions. */
export const useMayDecide = () => usePage(({ abilities, run }) => abilities.mayDecide && !run?.archive);
