import { useState } from 'preact/hooks';
import type { TaskStatus } from '../../../engine/read/types.js';
import type { Detail } from '../../inspector/protocol.js';
import { needsAttention } from '../../views/phrases.js';
import { Charts } from '../chart/charts.js';
import { useMayDecide } from '../decide/send.js';
import { type Fetched, useFetched } from '../fetched.js';
import { isWave, lineOf, toneOf } from '../format.js';
import { useKeys } from '../keys.js';
import { Prose } from '../parts/links.js';
import { Awaited, Scroller } from '../parts/pane.js';
import { Tabs } from '../parts/tabs.js';
import { Review } from '../review/review.js';
import { go, useLink } from '../route.js';
import { SpendTable } from '../run/spend.js';
import { taskNamed, usePage } from '../store.js';
import { Facts } from './facts.js';
import { Asked } from './finding.js';
import { Heading } from './heading.js';
import { Logs } from './logs.js';
import { Need } from './need.js';
import { Story } from './story.js';
import { Unknown } from './unknown.js';

const labels = { story: 'Story', diff: 'Diff', chart: 'Chart', log: 'Log', spend: 'Spend' };

function Known({ task, detail, isListed }: { task: TaskStatus; detail: Fetched<Detail>; isListed: boolean }) {
  const link = useLink();
  const mayDecide = useMayDecide() && isListed;
  const names = Object.entries(labels).filter(([name]) => name !== 'diff' || !isWave(task));
  // The first tab is chosen once, so that a decision does not change the view under the pointer.
  const [first] = useState(task.waiting?.kind === 'approval' ? 'diff' : 'story');
  const asked = usePage(({ route }) => route.tab ?? ((route.machine ?? route.at) ? 'chart' : undefined));
  const tab = names.find(([name]) => name === asked)?.[0] ?? first;
  useKeys({
    ...Object.fromEntries(Object.keys(labels).map((name, index) => [index + 1, () => go({ tab: name })])),
    r: () => document.querySelector<HTMLElement>('main textarea')?.focus(),
  });
  const isDecidedHere = tab === 'story' || (tab === 'diff' && task.waiting?.kind === 'approval');
  return (
    <>
      <Heading task={task} />
      <div class="tab-row">
        <Tabs
          label="Views of the task"
          current={tab}
          tabs={names.map(([name, label]) => ({ name, label, to: { tab: name } }))}
        />
        {needsAttention(task) && !isDecidedHere && (
          <a class={`reminder clipped ${toneOf(task)}`} href={link({ tab: 'story' })}>
            Needs you: {lineOf(task).slice(0, 200)}
          </a>
        )}
      </div>
      {tab === 'story' && (
        <Scroller label="Its story" class="page">
          {task.title.length > 80 && <Prose text={task.title} />}
          <Need task={task} mayDecide={mayDecide} />
          <Asked text={detail.data?.asked} />
          <Facts task={task} />
          <h3>What happened</h3>
          {detail.data?.story ? <Story story={detail.data.story} /> : <Awaited {...detail} />}
        </Scroller>
      )}
      {tab === 'diff' && <Review task={task} detail={detail.data} mayDecide={mayDecide} />}
      {tab === 'chart' && <Charts detail={detail} kind={isWave(task) ? 'wave' : 'task'} />}
      {tab === 'log' && <Logs task={task.id} />}
      {tab === 'spend' && (
        <Scroller label="Its spend" class="page">
          <SpendTable task={task.id} />
        </Scroller>
      )}
    </>
  );
}

/** One task or wave. A task that the run no longer lists, such as a sync that has ended, may still have a story. */
export function TaskPage({ id }: { id: string }) {
  const listed = usePage((page) => taskNamed(page, id));
  const version = usePage(({ versions }) => versions.get(id));
  const detail = useFetched<Detail>('/api/detail', { task: id }, `${version} ${listed !== undefined}`);
  const task = listed ?? detail.data?.story;
  if (task) return <Known task={task} detail={detail} isListed={listed !== undefined} />;
  return detail.error ? <Unknown id={id} error={detail.error} /> : <Awaited />;
}
