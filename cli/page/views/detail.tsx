import type { Detail as Fetched } from '../../inspector/protocol.js';
import { needsAttention } from '../../views/phrases.js';
import { toneOf } from '../format.js';
import { type Live, type Route, useFetched } from '../hooks.js';
import { Actions } from './actions.js';
import { History } from './history.js';
import { Diff, Logs } from './output.js';
import { Spend } from './spend.js';
import { Story } from './story.js';
import { Tabs } from './tabs.js';

/** One task, one wave, or with no id the run itself. */
export function Detail({ live, route, id }: { live: Live; route: Route; id: string }) {
  const version = `${live.epoch} ${live.versions.get(id)}`;
  const { data, error } = useFetched<Fetched>('/api/detail', id, version);
  const isTask = live.tasks.has(id);
  const task = live.tasks.get(id) ?? live.run.waves.find((wave) => wave.id === id);
  const tabs = task ? ['chart', 'story', ...(isTask ? ['diff'] : []), 'log', 'spend'] : ['chart'];
  const tab = tabs.find((each) => each === route.tab) ?? 'chart';
  const line = task?.activity ?? (task?.reason ?? task?.waiting)?.message;

  return (
    <section class="pane detail" aria-label={task ? `The task ${id}` : 'The run'}>
      <header>
        <div>
          <h2>
            {id || 'The run'}
            <span class={`pill ${task ? toneOf(task) : live.run.state}`} data-testid="path">
              {task?.path ?? live.run.path ?? 'new'}
            </span>
            {task?.repo && <small>in {task.repo}</small>}
            {task?.agent && <small>{task.agent}</small>}
          </h2>
          <p class="clipped">
            {task ? task.title : 'Choose a task to see its chart, its story, its diff and its log.'}
          </p>
          {task && <p class="doing clipped">{line}</p>}
        </div>
        {task && isTask && !needsAttention(task) && <Actions task={task} />}
      </header>
      <Tabs name="tab" current={tab} options={tabs} />
      {error && <p class="empty">{error}</p>}
      {data && tab === 'chart' && (
        <History events={data.events} route={route} fallback={isTask ? 'task' : task ? 'wave' : 'run'} />
      )}
      {data?.story && tab === 'story' && <Story story={data.story} />}
      {tab === 'diff' && <Diff task={id} version={task?.commit ?? task?.work ?? ''} />}
      {tab === 'log' && <Logs task={id} version={version} />}
      {tab === 'spend' && <Spend run={live.run} task={id} />}
    </section>
  );
}
