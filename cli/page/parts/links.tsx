import type { TaskStatus } from '../../../engine/read/types.js';
import { marks, toneOf } from '../format.js';
import { toTask, useLink } from '../route.js';
import { taskNamed, usePage } from '../store.js';
import { useFirst } from './table.js';

export const Mark = ({ task }: { task: TaskStatus }) => (
  <span class={`mark ${toneOf(task)}`} role="img" aria-label={toneOf(task)}>
    {marks[toneOf(task)]}
  </span>
);

export function TaskLink({ id }: { id: string }) {
  const link = useLink();
  const task = usePage((page) => taskNamed(page, id));
  return (
    <span class="task-link">
      {task && <Mark task={task} />} {task ? <a href={link(toTask(id))}>{id}</a> : id}
    </span>
  );
}

export function TaskLinks({ ids }: { ids: string[] }) {
  const { shown, more } = useFirst(ids, 12);
  return (
    <div class="links">
      {shown.map((id) => (
        <TaskLink key={id} id={id} />
      ))}
      {more}
    </div>
  );
}

/** An address comes from a forge or a source, so only a web address becomes a link. */
export const WebLink = ({ url }: { url: string }) =>
  /^https?:\/\//i.test(url) ? (
    <a href={url} target="_blank" rel="noreferrer">
      {url}
    </a>
  ) : (
    <span>{url}</span>
  );

/** Text with its line breaks, and its web addresses as links. */
export const Prose = ({ text }: { text: string }) => (
  <p class="prose">
    {text
      .split(/(https?:\/\/[^\s<>"'`]*[^\s<>"'`.,;:!?)\]])/)
      .map((part, index) => (index % 2 ? <WebLink key={`${index} ${part}`} url={part} /> : part))}
  </p>
);

/** What to type. A remedy sets its alternatives apart with four spaces. */
export const Remedy = ({ text }: { text: string }) => <pre class="remedy">{text.replaceAll('    ', '\n')}</pre>;
