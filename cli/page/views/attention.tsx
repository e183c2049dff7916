import type { TaskStatus } from '../../../engine/read/types.js';
import { needsAttention } from '../../views/phrases.js';
import { marks, toneOf } from '../format.js';
import { type Live, linkToTask } from '../hooks.js';
import { useStableOrder } from '../stable-order.js';
import { Actions } from './actions.js';

const maxCards = 30;
/** No task id has a space, so this prefix tells notices from cards. */
const noticeMark = 'notice ';
const labels: Record<string, string> = {
  question: 'asks',
  approval: 'awaits approval',
  budget: 'over budget',
  checkout: 'cannot land',
  delivery: 'awaits a merge',
  manual: 'needs you',
  step: 'at a step',
};
const hasButtons = ({ reason, waiting }: TaskStatus) =>
  Boolean(reason) || waiting?.kind === 'question' || waiting?.kind === 'approval';

function Card({ task, isWave }: { task: TaskStatus; isWave: boolean }) {
  return (
    <article data-place={task.id} class={`card ${toneOf(task)}`} aria-label={task.id}>
      <h2>
        <span class="mark">{marks[toneOf(task)]}</span> <a href={linkToTask(task.id)}>{task.id}</a>
        <span class="kind">{task.reason?.kind ?? labels[task.waiting?.kind ?? '']}</span>
      </h2>
      <p>{(task.reason ?? task.waiting)?.message}</p>
      {hasButtons(task) ? <Actions task={task} isWave={isWave} /> : <code>{task.waiting?.remedy}</code>}
    </article>
  );
}

export function Attention({ live: { run, tasks } }: { live: Live }) {
  const all = [...tasks.values(), ...run.waves].filter(needsAttention);
  // Tasks that wait for the same thing, such as a higher budget, share a card.
  const needy = new Map(
    all.map((task) => [hasButtons(task) || task.waiting?.kind === 'step' ? task.id : task.waiting?.message, task]),
  );
  const ownReason = run.waves.some(({ reason }) => reason) ? undefined : run.reason;
  const notices = [
    ...(ownReason ? [`${ownReason.message}. ${ownReason.remedy}`] : []),
    ...(run.state === 'interrupted'
      ? ['No engine is running. Nothing is lost, and your decisions are kept. Go on: ashore run']
      : []),
    ...run.warnings,
  ];
  const cards = new Map([...needy.values()].map((task) => [task.id, task]));
  const { places, props } = useStableOrder([
    ...notices.map((notice) => noticeMark + notice),
    ...[...cards.keys()].slice(0, maxCards),
  ]);
  const unseen = cards.size - places.filter(({ id }) => cards.has(id)).length;
  if (places.length === 0) return null;
  return (
    <section class="attention" aria-label="What needs you" {...props}>
      {places.map(({ id, height }) => {
        if (id.startsWith(noticeMark)) {
          const notice = id.slice(noticeMark.length);
          return (
            <p key={id} data-place={id} class="notice" style={{ visibility: notices.includes(notice) ? '' : 'hidden' }}>
              {notice}
            </p>
          );
        }
        const task = cards.get(id);
        if (task) return <Card key={id} task={task} isWave={!tasks.has(id)} />;
        return (
          <p key={id} data-place={id} class="vacated" style={{ height }}>
            {id} no longer needs you.
          </p>
        );
      })}
      {unseen > 0 && <p class="notice">{unseen} more need you. List them: ashore status</p>}
    </section>
  );
}
