import { useState } from 'preact/hooks';
import type { Waiting } from '../../../engine/read/types.js';
import { Form } from './form.js';

interface Setting {
  /** Set if the budget is one task's. */
  task?: string;
  name: string;
  value: string;
}

/** The setting that would end a wait for the budget. Its remedy is the command that sets it. */
export function settingFor(waiting: Waiting | undefined): Setting | undefined {
  const [, task, name, value] = /^ashore set (?:(\S+) )?(budget(?:\.tokens)?)=(\S+)$/.exec(waiting?.remedy ?? '') ?? [];
  return waiting?.kind === 'budget' && name && value ? { task, name, value } : undefined;
}

export function BudgetForm({ task, name, value: offered, label }: Setting & { label: string }) {
  const [value, setValue] = useState(offered);
  const decide = () => (value.trim() ? ({ type: 'set', task, values: { [name]: value.trim() } } as const) : undefined);
  return (
    <Form task={task ?? ''} choice={{ name: 'Budget', actions: [{ label, style: 'primary', decide }] }}>
      <label>
        of {task ?? 'the run'} to{' '}
        <input
          class="amount"
          type="number"
          min="0"
          step="any"
          value={value}
          onInput={({ currentTarget }) => setValue(currentTarget.value)}
        />{' '}
        {name === 'budget' ? 'dollars' : 'tokens'}
      </label>
    </Form>
  );
}
