import { useEffect, useRef, useState } from 'preact/hooks';
import { call, Refused } from './api.js';
import { usePage } from './store.js';

export interface Fetched<Result> {
  data?: Result;
  /** Why the inspector refused. An outage is no error of a pane's: the pane keeps what it has, and asks again. */
  error?: string;
}

const retryAfter = 3000;

/** Fetches again when `version` changes and after an outage, one request at a time. It keeps the last answer meanwhile. */
export function useFetched<Result>(
  path: string,
  query: Record<string, string> = {},
  version: unknown = 0,
): Fetched<Result> {
  const key = JSON.stringify([path, query]);
  const epoch = usePage(({ epoch }) => epoch);
  const [answer, setAnswer] = useState<Fetched<Result> & { key: string; epoch: number }>();
  const [tries, setTries] = useState(0);
  const queue = useRef(Promise.resolve());
  useEffect(() => {
    let isWanted = true;
    let timer: ReturnType<typeof setTimeout> | undefined;
    queue.current = queue.current.then(async () => {
      if (!isWanted) return;
      try {
        setAnswer({ key, epoch, data: await call<Result>(path, query) });
      } catch (error) {
        if (error instanceof Refused) setAnswer({ key, epoch, error: error.message });
        if (isWanted) timer = setTimeout(() => setTries(tries + 1), retryAfter);
      }
    });
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key, version, epoch, tries]);
  if (answer?.key !== key) return {};
  return { data: answer.data, error: answer.epoch === epoch ? answer.error : undefined };
}

/** The time, to the second. The component is drawn again every second while an engine runs. */
export function useSeconds(): number {
  const isRunning = usePage(({ run, outage }) => run?.state === 'running' && !outage);
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    setNow(Date.now());
    const timer = isRunning ? setInterval(() => document.hidden || setNow(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [isRunning]);
  return now;
}
