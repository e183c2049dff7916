import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** Linux counts CPU time in hundredths of a second. */
const msPerTick = 10;

function statOf(pid) {
  let text;
  try {
    text = readFileSync(`/proc/${pid}/stat`, 'latin1');
  } catch {
    // It has just ended.
    return [];
  }
  const fields = text.split(') ').at(-1).split(' ').map(Number);
  const [own, reaped] = [11, 13].map((at) => (fields[at] + fields[at + 1]) * msPerTick);
  return [{ pid: Number(pid), parent: fields[1], own, reaped }];
}

/** The processes below this one, nearest first. */
export function descendantsOf(pid) {
  const all = readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? statOf(name) : []));
  const found = all.filter(({ parent }) => parent === pid);
  for (const each of found) found.push(...all.filter(({ parent }) => parent === each.pid));
  return found;
}

export const cpuIn = (processes) => processes.reduce((sum, { own, reaped }) => sum + own + reaped, 0);

/** In ms: what a process has used so far, with all that it started. */
export const cpuOfTree = (pid) => cpuIn([...statOf(pid), ...descendantsOf(pid)]);

/** In percent: how much of one core a process uses, with all that it starts, over the coming seconds. */
export async function shareOfCore(pid, seconds) {
  const [started, before] = [performance.now(), cpuOfTree(pid)];
  await sleep(seconds * 1000);
  return (100 * (cpuOfTree(pid) - before)) / (performance.now() - started);
}

/** In ms: what our own children used, of those that have ended. */
export const cpuOfEndedChildren = () => statOf(process.pid)[0].reaped;

/** The most bytes that the process has held at once. */
export const peakMemoryOf = (pid) =>
  Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'latin1'))[1]) * 1024;
