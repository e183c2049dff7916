const every = 250;
const listeners = new Set<() => void>();
let timer: NodeJS.Timeout | undefined;

/** Calls `listener` four times a second, and returns a function that stops it. One shared timer saves wake-ups. */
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
