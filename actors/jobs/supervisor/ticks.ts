const every = 250;
const listeners = new Set<() => void>();
let timer: NodeJS.Timeout | undefined;

/** Calls back four times a second, and gives the way to stop. All share one timer, since it is the waking that costs. */
export function onTick(listener: () => void): () => void {
  listeners.add(listener);
  timer ??= setInterval(() => {
    for (const each of listeners) each();
  }, every);
  return () => {
    listeners.delete(listener);
    if (listeners.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}
