import { useLayoutEffect, useRef } from 'preact/hooks';
import { store, usePage } from '../store.js';

const keys: Array<[string[], string]> = [
  [['j', 'k'], 'the next and the previous task in the list'],
  [['/'], 'search the tasks; Enter opens the first that matches'],
  [['1', '2', '3', '4', '5'], "a task's story, diff, chart, log and spend"],
  [['r'], 'write in the text box of a decision'],
  [['Ctrl', 'Enter'], 'send an answer or a note'],
  [['Esc'], 'leave a text box'],
  [[']', '['], 'the next and the previous file of a diff'],
  [['→', '←'], 'the next and the previous step of a history'],
  [['o'], 'the overview of the run'],
  [['?'], 'this sheet'],
];

const close = () => store.trigger.askedForHelp({ isHelpOpen: false });

export function Help() {
  const ref = useRef<HTMLDialogElement>(null);
  const isOpen = usePage(({ isHelpOpen }) => isHelpOpen);
  useLayoutEffect(() => (isOpen ? ref.current?.showModal() : ref.current?.close()), [isOpen]);
  return (
    <dialog ref={ref} aria-labelledby="help" onCancel={close} onClose={() => ref.current?.open || close()}>
      <h2 id="help">Keys</h2>
      <dl>
        {keys.map(([names, action]) => (
          <div key={action}>
            <dt>
              {names.map((name) => (
                <kbd key={name}>{name}</kbd>
              ))}
            </dt>
            <dd>{action}</dd>
          </div>
        ))}
      </dl>
      <p>To comment on a line of a diff, click its number. No key approves.</p>
      <button type="button" onClick={close}>
        Close
      </button>
    </dialog>
  );
}
