import { useEffect } from 'preact/hooks';
import type { Update } from '../../inspector/protocol.js';
import { needsAttention } from '../../views/phrases.js';
import { useKeys } from '../keys.js';
import { Tabs } from '../parts/tabs.js';
import { go, toView } from '../route.js';
import { views } from '../run/view.js';
import { store, usePage } from '../store.js';

const openHelp = () => store.trigger.askedForHelp({ isHelpOpen: true });

export function Header({ run, view }: { run: Update['run']; view: string | undefined }) {
  const isLost = usePage(({ outage }) => outage !== undefined);
  const tasks = usePage(({ tasks }) => tasks);
  const state = run.archive?.state ?? run.state;
  useEffect(() => {
    const needy = [...tasks.values(), ...run.waves].filter(needsAttention).length;
    document.title = `${needy > 0 ? `(${needy}) ` : ''}${run.name} is ${state} · ashore`;
  }, [tasks, run]);
  useKeys({ '?': openHelp, o: () => go({ ...toView('overview'), task: undefined }) });
  const tabs = Object.entries({ tasks: { label: 'Tasks' }, ...views }).map(([name, { label }]) => ({
    name,
    label,
    to: toView(name),
  }));
  return (
    <header class="top">
      <h1 class="clipped">
        <span class="brand">ashore</span> {run.archive?.id ?? run.name}
      </h1>
      <span class={`pill ${isLost ? 'skipped' : state}`} role="status" data-testid="run-state">
        {isLost ? 'reconnecting…' : state}
      </span>
      <Tabs label="Views of the run" tabs={tabs} current={view} />
      <button type="button" onClick={openHelp} aria-label="Keys and help">
        ?
      </button>
    </header>
  );
}
