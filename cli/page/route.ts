import { needsAttention } from '../views/phrases.js';
import { current, type Route, store, taskNamed, usePage } from './store.js';

const hashOf = (route: Route) =>
  `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value !== undefined && value !== ''))}`;

const inAddress = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function followAddress(): void {
  const read = () => store.trigger.went({ route: inAddress() });
  addEventListener('hashchange', () => {
    clearTimeout(writing);
    writing = undefined;
    read();
  });
  read();
}

let writing: ReturnType<typeof setTimeout> | undefined;

/** Browsers refuse to change the address as often as a held key repeats, so it may follow a moment later. */
function writeAddress(): void {
  writing = undefined;
  if (hashOf(inAddress()) === hashOf(current().route)) return;
  history.replaceState(null, '', hashOf(current().route));
  writing = setTimeout(writeAddress, 120);
}

/** Changes the view, and adds nothing to the browser's history. */
export function go(change: Route): void {
  store.trigger.went({ route: { ...current().route, ...change } });
  if (writing === undefined) writeAddress();
}

/** Gives a function that makes a link to the present view, with these changes. */
export function useLink(): (change: Route) => string {
  const route = usePage(({ route }) => route);
  return (change) => hashOf({ ...route, ...change });
}

const outOfChart = { machine: undefined, at: undefined, open: undefined };

/** A task that needs a person opens where they can decide. Any other opens at the tab that is open now. */
export function toTask(id: string): Route {
  const task = taskNamed(current(), id);
  return { ...outOfChart, view: undefined, task: id, ...(task && needsAttention(task) && { tab: undefined }) };
}

/** The graph and the timeline mark the selected task. */
export const toView = (view: string): Route => ({ ...outOfChart, view, tab: undefined });

/** The view of the run that the address asks for, or undefined if it asks for a task's page. */
export function viewIn({ view, task, tab, machine, at }: Route): string | undefined {
  if (task && (view === undefined || tab !== undefined)) return undefined;
  return view ?? ((tab ?? machine ?? at) === undefined ? 'overview' : 'chart');
}
