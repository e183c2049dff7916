import { render } from 'preact';
import { followRun } from './connection.js';
import { followDrafts } from './drafts.js';
import { Footer } from './frame/footer.js';
import { Header } from './frame/header.js';
import { Help } from './frame/help.js';
import { Outage, Receipt } from './frame/notices.js';
import { TaskList } from './list/list.js';
import { followAddress, viewIn } from './route.js';
import { RunView } from './run/view.js';
import { usePage } from './store.js';
import { TaskPage } from './task/page.js';

function App() {
  const run = usePage(({ run }) => run);
  const route = usePage(({ route }) => route);
  const isLost = usePage(({ outage }) => outage !== undefined);
  const view = viewIn(route);
  if (!run)
    return (
      <main class="alone">
        <h1>ashore</h1>
        {isLost ? <Outage /> : <p>Reading the run…</p>}
      </main>
    );
  // A narrow screen has room for the list or for one view.
  const showsList = route.view === 'tasks' || (view === 'overview' && route.view === undefined);
  return (
    <div class={`app${showsList ? ' at-list' : ''}`}>
      <Header run={run} view={view} showsList={showsList} />
      <main>
        <TaskList run={run} />
        <div class="pane">
          {view === undefined ? <TaskPage key={route.task} id={route.task ?? ''} /> : <RunView run={run} view={view} />}
        </div>
      </main>
      <footer>
        <Receipt />
        {isLost ? <Outage /> : <Footer run={run} />}
      </footer>
      <Help />
    </div>
  );
}

followAddress();
followDrafts();
followRun();
render(<App />, document.body);
