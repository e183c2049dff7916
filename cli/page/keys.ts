import { useLayoutEffect } from 'preact/hooks';
import { current } from './store.js';

const isTyping = (target: EventTarget | null) =>
  target instanceof Element && target.matches('textarea, input:not([type=checkbox])');

/** Keys that work anywhere on the page while the component is shown, except in a text box. */
export function useKeys(actions: Record<string, () => void>): void {
  // `useEffect` waits for a paint, and a key pressed before that would act on the previous view.
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent): void {
      const { key, target, ctrlKey, metaKey, altKey } = event;
      if (isTyping(target) || ctrlKey || metaKey || altKey || current().isHelpOpen || !Object.hasOwn(actions, key))
        return;
      event.preventDefault();
      actions[key]?.();
    }
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });
}
