import { useState } from 'preact/hooks';
import type { Receipt } from '../../../engine/commands/schema.js';
import type { TaskStatus } from '../../../engine/read/types.js';
import { call } from '../api.js';
import { DecisionButton } from './decision.js';

/** The buttons that a task's state allows. They send the same commands as the command line. */
export function Actions({ task, isWave = false }: { task: TaskStatus; isWave?: boolean }) {
  const [text, setText] = useState('');
  const [state, setState] = useState<{ isBusy?: boolean; isSure?: boolean; error?: string }>({});
  const note = text.trim() || undefined;
  const kind = task.state === 'blocked' ? 'blocked' : task.waiting?.kind;

  function send(command: object) {
    setState({ isBusy: true });
    call<Receipt>('/api/command', {}, { task: task.id, ...command }).then(
      () => [setState({}), setText('')],
      (error) => setState({ error: error.message }),
    );
  }
  const button = (label: string, command: object, style = '') => (
    <DecisionButton
      label={label}
      decision={`${label} ${task.id} ${task.work}`}
      style={style}
      isOff={state.isBusy}
      onDecide={() => send(command)}
    />
  );
  const field = (label: string) => (
    <input
      aria-label={`${label}: ${task.id}`}
      placeholder={label}
      value={text}
      onInput={({ currentTarget }) => setText(currentTarget.value)}
    />
  );
  // Naming the commit stops an outdated page from approving work that its user has not seen.
  const commit = task.work ?? undefined;
  const mayCancel = !isWave && !['landed', 'skipped', 'blocked'].includes(task.state);

  return (
    <form
      class="actions"
      onSubmit={(event) => {
        event.preventDefault();
        if (kind === 'question' && note) send({ type: 'answer', text: note });
      }}
    >
      {kind === 'question' && field('Your answer')}
      {kind === 'question' && (
        <button type="submit" class="primary" disabled={state.isBusy || !note}>
          Answer
        </button>
      )}
      {kind === 'approval' && field('Why not (optional)')}
      {kind === 'approval' && button('Reject', { type: 'reject', note, commit })}
      {kind === 'approval' && button('Approve', { type: 'approve', commit }, 'primary')}
      {kind === 'blocked' && !isWave && field('A note for its agent (optional)')}
      {kind === 'blocked' && button('Retry', { type: 'retry', note }, 'primary')}
      {kind === 'blocked' && isWave && button('Approve', { type: 'approve' })}
      {mayCancel && state.isSure && button('Yes, cancel it', { type: 'cancel' }, 'danger')}
      {mayCancel && (
        <button type="button" onClick={() => setState({ isSure: !state.isSure })}>
          {state.isSure ? 'Keep it' : 'Cancel task'}
        </button>
      )}
      {state.error && <p role="alert">{state.error}</p>}
    </form>
  );
}
