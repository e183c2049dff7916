import type { TaskStatus } from '../../../engine/read/types.js';
import { counted, price, short, toneOf } from '../format.js';

export function Heading({ task }: { task: TaskStatus }) {
  const { id, title, path, repo, agent, attempts, usage, commit } = task;
  const isPaid = usage.usd + usage.unpriced > 0;
  const facts = [
    repo && `in ${repo}`,
    agent,
    attempts > 0 && counted(attempts, 'attempt'),
    isPaid && price(usage),
    commit && short(commit),
  ];
  return (
    <header class="heading">
      <h2>{id}</h2>
      <span class={`pill ${toneOf(task)}`} data-testid="path">
        {path}
      </span>
      <small>{facts.filter(Boolean).join(' · ')}</small>
      {title !== id && (
        <p class="clipped" title={title}>
          {title}
        </p>
      )}
    </header>
  );
}
