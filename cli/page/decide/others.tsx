import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { current } from '../store.js';
import type { Choice } from './choice.js';
import { draftOf, Form } from './form.js';

/** Decisions that nothing waits for. Each opens its form, and one that has a draft is open at first. */
export function Others({ task, choices }: { task: string; choices: Choice[] }) {
  const [open, setOpen] = useState(() => choices.find((choice) => current().drafts[draftOf(task, choice)])?.name);
  const chosen = choices.find(({ name }) => name === open);
  const isClicked = useRef(false);
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    // A form that has opened by itself does not take the keys away from the list.
    if (!ref.current || !isClicked.current) return;
    ref.current.querySelector('textarea')?.focus();
    ref.current.scrollIntoView({ block: 'nearest' });
  }, [open]);
  function toggle(name: string): void {
    isClicked.current = true;
    setOpen(name === open ? undefined : name);
  }
  if (choices.length === 0) return null;
  return (
    <div class="others" ref={ref}>
      <div class="buttons">
        {choices.map(({ name }) => (
          <button key={name} type="button" aria-expanded={name === open} onClick={() => toggle(name)}>
            {name}…
          </button>
        ))}
      </div>
      {chosen && <Form key={chosen.name} task={task} choice={chosen} onDone={() => setOpen(undefined)} />}
    </div>
  );
}
