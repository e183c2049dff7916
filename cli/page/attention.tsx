import { Actions } from './actions.js';
import { type Live, linkToTask } from './hooks.js';
import { marks, needsPerson, toneOf } from './words.js';

const mostCards = 30;
const labels: Record<string, string> = {
  question: 'asks',
  approval: 'awaits approval',
  budget: 'over budget',
  checkout: 'cannot land',
  delivery: 'awaits a merge',
  manual: 'needs you',
};
const hasButtons = (kind = '') => kind === 'question' || kind === 'approval';

/** What needs a person, before anything else on the page. */
export function Attention({ live: { run, tasks } }: { live: Live }) {
  const all = [...tasks.values(), ...run.waves].filter(needsPerson);
  // Tasks that wait for the same thing, such as a higher budget, share a card.
  const needy = [
    ...new Map(
      all.map((task) => [task.reason || hasButtons(task.waiting?.kind) ? task.id : task.waiting?.message, task]),
    ).values(),
  ];
  const ownReason = run.waves.some(({ reason }) => reason) ? undefined : run.reason;
  const notices = [
    ...(ownReason ? [`${ownReason.message}. ${ownReason.remedy}`] : []),
    ...(run.state === 'interrupted'
      ? ['No engine is running. Nothing is lost, and your decisions are kept. Go on: ashore run']
      : []),
    ...run.warnings,
  ];
  if (needy.length + notices.length === 0) return null;
  return (
    <section class="attention" aria-label="What needs you">
      {notices.map((notice) => (
        <p key={notice} class="notice">
          {notice}
        </p>
      ))}
      {needy.slice(0, mostCards).map((task) => (
        <article key={task.id} class={`card ${toneOf(task)}`} aria-label={task.id}>
          <h2>
            <span class="mark">{marks[toneOf(task)]}</span> <a href={linkToTask(task.id)}>{task.id}</a>
            <span class="kind">{task.reason?.kind ?? labels[task.waiting?.kind ?? '']}</span>
          </h2>
          <p>{(task.reason ?? task.waiting)?.message}</p>
          {task.reason || hasButtons(task.waiting?.kind) ? (
            <Actions task={task} isWave={!tasks.has(task.id)} />
          ) : (
            <code>{task.waiting?.remedy}</code>
          )}
        </article>
      ))}
      {needy.length > mostCards && (
        <p class="notice">{needy.length - mostCards} more need you. List them: ashore status</p>
      )}
    </section>
  );
}
