import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { draftKey, setDraft, useDraft } from '../drafts.js';
import { DecisionButton } from './button.js';
import type { Action, Choice } from './choice.js';
import { useSender } from './send.js';
import { TextBox } from './text-box.js';

export const draftOf = (task: string, { name, about = [] }: Choice) => draftKey(task, name, ...about);

interface Props {
  /** The task's id, or the empty name for the run. */
  task: string;
  choice: Choice;
  /** Called once the decision is on disk. */
  onDone?(): void;
  /** Nothing can be decided from what is on the screen. */
  isOutdated?: boolean;
  /** More to show beside the buttons. */
  children?: ComponentChildren;
}

/** The fields and the buttons of one decision. They send the same commands as the command line. */
export function Form({ task, choice, onDone, isOutdated, children }: Props) {
  const draft = draftOf(task, choice);
  const text = useDraft(draft)?.trim() || undefined;
  const [cascade, setCascade] = useState(false);
  const [agent, setAgent] = useState('');
  const { send, isOff: isBusy, error } = useSender(draft);
  const isOff = isBusy || isOutdated;
  const filled = { text, cascade, agent: agent.trim() || undefined };

  async function decide(action: Action): Promise<void> {
    const decision = action.decide(filled);
    if (isOff || !decision || !(await send('/api/command', decision))) return;
    setDraft(draft);
    if ('comments' in decision) for (const { key } of choice.comments ?? []) setDraft(key);
    onDone?.();
  }
  // A key may send words, but gives no verdict and takes nothing away.
  const byKey = ['Answer', 'Steer', 'Retry'].includes(choice.name) ? choice.actions[0] : undefined;

  return (
    <fieldset class="decision" aria-label={`${choice.name} ${task}`.trim()}>
      {choice.explanation && <small>{choice.explanation}</small>}
      {choice.text && <TextBox draft={draft} label={choice.text} onSend={() => byKey && decide(byKey)} />}
      <div class="buttons">
        {choice.actions.map((action) => (
          <DecisionButton
            key={action.label}
            label={action.label}
            decision={`${action.label} ${draft}`}
            style={action.style}
            isOff={isOff || !action.decide(filled)}
            onDecide={() => decide(action)}
          />
        ))}
        {choice.agent && (
          <input
            aria-label={choice.agent}
            placeholder={choice.agent}
            value={agent}
            onInput={({ currentTarget }) => setAgent(currentTarget.value)}
          />
        )}
        {choice.cascade && (
          <label>
            <input type="checkbox" checked={cascade} onChange={() => setCascade(!cascade)} /> {choice.cascade}
          </label>
        )}
        {children}
      </div>
      {error && <p role="alert">{error}</p>}
    </fieldset>
  );
}
