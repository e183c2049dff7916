import { useRef } from 'preact/hooks';
import type { TaskStatus } from '../../../engine/read/types.js';
import { count } from '../format.js';
import { useKeys } from '../keys.js';
import { go } from '../route.js';
import { usePage } from '../store.js';
import { filters } from './rows.js';

/** `found` are the tasks that match the search, whatever the filter. */
export function Filters({ found, onEnter }: { found: TaskStatus[]; onEnter(): void }) {
  const ref = useRef<HTMLInputElement>(null);
  const query = usePage(({ route }) => route.q ?? '');
  const chosen = usePage(({ route }) => route.show ?? '');
  useKeys({ '/': () => ref.current?.select() ?? ref.current?.focus() });
  function onKeyDown({ key }: KeyboardEvent): void {
    if (key === 'Enter') onEnter();
    if (key === 'Enter' || key === 'Escape') ref.current?.blur();
  }
  return (
    <div class="filters">
      <input
        ref={ref}
        type="search"
        aria-label="Search the tasks"
        placeholder="Search ids, titles and reasons"
        value={query}
        onInput={({ currentTarget }) => go({ q: currentTarget.value })}
        onKeyDown={onKeyDown}
      />
      <div>
        {Object.entries(filters).map(([name, { label, takes }]) => (
          <button
            key={name}
            type="button"
            aria-pressed={name === chosen}
            onClick={() => go({ show: name === chosen ? '' : name })}
          >
            {label} <b>{count(found.filter(takes).length)}</b>
          </button>
        ))}
      </div>
    </div>
  );
}
