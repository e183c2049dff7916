import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { TaskStatus } from '../../engine/read/types.js';
import type { Step, Update } from '../inspector/protocol.js';
import { call, listen } from './api.js';

export interface Live {
  run: Update['run'];
  tasks: Map<string, TaskStatus>;
  steps: Map<string, Step[]>;
  /** Incremented by each whole update, and so whenever the plan's graph may have changed. */
  epoch: number;
  /** For each task, a number that rises when its detail changes. */
  versions: Map<string, number>;
}

function apply(before: Live | undefined, { isWhole, run, tasks, steps, touched }: Update): Live {
  const live: Live =
    before && !isWhole
      ? { ...before, run }
      : { run, tasks: new Map(), steps: new Map(), versions: new Map(), epoch: (before?.epoch ?? 0) + 1 };
  for (const task of tasks) live.tasks.set(task.id, task);
  for (const step of steps) live.steps.set(step[0], [...(live.steps.get(step[0]) ?? []), step]);
  for (const id of touched) live.versions.set(id, (live.versions.get(id) ?? 0) + 1);
  return live;
}

export function useLive() {
  const [live, setLive] = useState<Live>();
  const [isConnected, setConnected] = useState(true);
  useEffect(() => {
    const onUpdate = (update: Update) => {
      setLive((before) => apply(before, update));
      setConnected(true);
    };
    return listen('/api/stream', onUpdate, () => setConnected(false));
  }, []);
  return { live, isConnected };
}

/** The current view. It lives in the URL, so that every view can be bookmarked. */
export type Route = Partial<Record<'view' | 'task' | 'tab' | 'machine' | 'at', string>>;

const currentRoute = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function linkTo(change: Route): string {
  const entries = Object.entries({ ...currentRoute(), ...change }).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(entries)}`;
}

export const linkToTask = (task: string) => linkTo({ task, machine: undefined, at: undefined });

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useLayoutEffect(() => {
    const onChange = () => setRoute(currentRoute());
    addEventListener('hashchange', onChange);
    return () => removeEventListener('hashchange', onChange);
  }, []);
  return route;
}

/** Refetches when `version` changes, one request at a time, and keeps the last answer meanwhile. */
export function useFetched<Result>(path: string, task: string, version: string): { data?: Result; error?: string } {
  const [answer, setAnswer] = useState<{ task: string; data?: Result; error?: string }>();
  const queue = useRef(Promise.resolve());
  useEffect(() => {
    let isWanted = true;
    queue.current = queue.current.then(async () => {
      if (!isWanted) return;
      await call<Result>(path, { task }).then(
        (data) => setAnswer({ task, data }),
        (error) =>
          setAnswer((before) => (before?.task === task && before.data ? before : { task, error: error.message })),
      );
    });
    return () => {
      isWanted = false;
    };
  }, [path, task, version]);
  return answer?.task === task ? answer : {};
}

/** The visible part of a scrolling element. Drawing only what is near it keeps a large plan smooth. */
export function useViewport() {
  const ref = useRef<HTMLDivElement>(null);
  const [viewport, setViewport] = useState({ top: 0, width: 600, height: 800 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return undefined;
    const measure = () =>
      setViewport({ top: element.scrollTop, width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener('scroll', measure, { passive: true });
    measure();
    return () => observer.disconnect();
  }, []);
  const isNear = (from: number, to = from) => to > viewport.top - 400 && from < viewport.top + viewport.height + 400;
  return { ref, ...viewport, isNear };
}

/** The time. Re-renders every second while `isRunning`. */
export function useNow(isRunning: boolean): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = isRunning ? setInterval(() => setTick(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [isRunning]);
  return Date.now();
}
