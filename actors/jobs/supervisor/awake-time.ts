/** The clock is read twice in this many ms. A longer gap between two readings means that the machine slept. */
const longestGap = 2000;

let awake = 0;
let readAt: number | undefined;

/**
 * A time in ms that stands still while the machine sleeps, for measuring against limits. Node has no such clock: on
 * macOS, `performance.now()` counts sleep too.
 */
export function awakeTime(): number {
  const now = performance.now();
  if (readAt === undefined) setInterval(awakeTime, longestGap / 2).unref();
  awake += Math.min(now - (readAt ?? now), longestGap);
  readAt = now;
  return awake;
}
