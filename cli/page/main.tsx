import { render } from 'preact';
import { useEffect, useLayoutEffect } from 'preact/hooks';
import { branchesOf } from '../../plan/repositories.js';
import { price, toneOf } from './format.js';
import { type Live, linkToTask, useLive, useRoute } from './hooks.js';
import { Attention } from './views/attention.js';
import { Detail } from './views/detail.js';
import { Graph } from './views/graph.js';
import { Spend } from './views/spend.js';
import { Tabs } from './views/tabs.js';
import { Timeline } from './views/timeline.js';

const barTones = ['landed', 'skipped', 'accepting', 'executing', 'allocating', 'waiting', 'blocked'];

function Header({ live: { run, tasks }, isConnected }: { live: Live; isConnected: boolean }) {
  const tones = [...tasks.values()].map(toneOf);
  const count = (tone: string) => tones.filter((each) => each === tone).length;
  const landed = [...tasks.values()].filter(({ state, reverted }) => state === 'landed' && !reverted);
  return (
    <header class="top">
      <h1>
        <span class="brand">ashore</span> <a href={linkToTask('')}>{run.name}</a>
      </h1>
      <span class={`pill ${isConnected ? run.state : 'skipped'}`} role="status" data-testid="run-state">
        {isConnected ? run.state : 'reconnecting…'}
      </span>
      <div class="bar" aria-hidden="true">
        {barTones.map((tone) => (
          <span key={tone} class={tone} style={{ width: `${(100 * count(tone)) / Math.max(1, tasks.size)}%` }} />
        ))}
      </div>
      <span class="fact">
        <b>{landed.length}</b> of {tasks.size} landed on <code>{branchesOf(run)}</code>
      </span>
      <span class="fact">
        <b>{price(run.usage)}</b>
        {run.budget?.usd !== undefined &&
          ` of $${run.budget.usd.toFixed(2)}${run.budget.per ? ` a ${run.budget.per}` : ''}`}
      </span>
    </header>
  );
}

/** `j` and `k` move to the next and the previous task, from anywhere on the page. */
function useTaskKeys(ids: () => string[], selected: string) {
  // `useEffect` waits for a paint, and a key pressed before that would move from the previous selection.
  useLayoutEffect(() => {
    const onKey = ({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent) => {
      const isTyping = target instanceof HTMLInputElement && target.type !== 'range';
      if (isTyping || ctrlKey || metaKey || altKey || (key !== 'j' && key !== 'k')) return;
      const next = ids()[ids().indexOf(selected) + (key === 'j' ? 1 : -1)];
      if (next !== undefined) location.hash = linkToTask(next);
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });
}

function App() {
  const { live, isConnected } = useLive();
  const route = useRoute();
  const selected = route.task ?? '';
  const view = route.view ?? 'graph';
  useTaskKeys(() => [...(live?.tasks.keys() ?? [])], selected);
  useEffect(() => {
    if (live) document.title = `${live.run.name} is ${live.run.state} · ashore`;
  }, [live]);
  if (!live)
    return (
      <p class="empty">{isConnected ? 'Reading the run…' : 'The inspector is not running. Start it: ashore inspect'}</p>
    );
  return (
    <>
      <Header live={live} isConnected={isConnected} />
      <Attention live={live} />
      <main>
        <section class="pane plan" aria-label="The plan">
          <Tabs name="view" current={view} options={['graph', 'timeline', 'spend']}>
            <span class="hint">
              <kbd>j</kbd> <kbd>k</kbd> next and previous task
            </span>
          </Tabs>
          {view === 'timeline' ? (
            <Timeline live={live} selected={selected} />
          ) : view === 'spend' ? (
            <Spend run={live.run} />
          ) : (
            <Graph live={live} selected={selected} />
          )}
        </section>
        <Detail key={selected} live={live} route={route} id={selected} />
      </main>
    </>
  );
}

render(<App />, document.body);
