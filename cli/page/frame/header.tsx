import { useEffect } from 'preact/hooks';
import type { Update } from '../../inspector/protocol.js';
import { needsAttention } from '../../views/phrases.js';
import { useKeys } from '../keys.js';
import { Tabs } from '../parts/tabs.js';
import { go, toView, useLink } from '../route.js';
import { views } from '../run/view.js';
import { store, usePage } from '../store.js';

const openHelp = () => store.trigger.askedForHelp({ isHelpOpen: true });

/** A wide screen has tabs for the run's views. A narrow one has a link to the list, and a menu. */
function Views({ view, showsList }: { view: string | undefined; showsList: boolean }) {
  const link = useLink();
  const tabs = Object.entries(views).map(([name, { label }]) => ({ name, label, to: toView(name) }));
  return (
    <>
      <Tabs label="Views of the run" tabs={tabs} current={showsList ? 'overview' : view} />
      <a class="button narrow-only" href={link(toView('tasks'))} aria-current={showsList ? 'page' : undefined}>
        Tasks
      </a>
      <select
        class="narrow-only"
        aria-label="View of the run"
        value={showsList ? '' : (view ?? '')}
        onChange={({ currentTarget }) => location.assign(link(toView(currentTarget.value)))}
      >
        <option value="" disabled>
          The run…
        </option>
        {tabs.map(({ name, label }) => (
          <option key={name} value={name}>
            {label}
          </option>
        ))}
      </select>
    </>
  );
}

export function Header({ run, ...place }: { run: Update['run']; view: string | undefined; showsList: boolean }) {
  const isLost = usePage(({ outage }) => outage !== undefined);
  const tasks = usePage(({ tasks }) => tasks);
  const state = run.archive?.state ?? run.state;
  useEffect(() => {
    const needy = [...tasks.values(), ...run.waves].filter(needsAttention).length;
    document.title = `${needy > 0 ? `(${needy}) ` : ''}${run.name} is ${state} · ashore`;
  }, [tasks, run]);
  useKeys({ '?': openHelp, o: () => go({ ...toView('overview'), task: undefined }) });
  return (
    <header class="top">
      <h1 class="clipped">
        <span class="brand">ashore</span> {run.archive?.id ?? run.name}
      </h1>
      <span class={`pill ${isLost ? 'skipped' : state}`} role="status" data-testid="run-state">
        {isLost ? 'reconnecting…' : state}
      </span>
      <Views {...place} />
      <button type="button" onClick={openHelp} aria-label="Keys and help">
        ?
      </button>
    </header>
  );
}
