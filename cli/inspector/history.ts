import type { Seen } from '../../engine/read/records.js';
import type { Moment } from '../../engine/read/story.js';
import { idOf, keyOf } from '../../machines/keys.js';
import { oneLine } from '../text.js';
import { outcomeOf, standingOf } from './outcomes.js';
import type { MachineHistory, Visit } from './protocol.js';

/** A pull request that is open for weeks changes state at every poll. */
const mostVisits = 500;
const mostLetters = 400;

/** A stay lasts until the state or its effect changes, or a person acts. */
const endsStay = (before: Seen, { seen }: Moment) =>
  seen.path !== before.path || seen.context.step !== before.context.step || seen.cause.by !== undefined;

/** Each machine's states in order, with how each ended, and the machines that each started. */
export function historyOf(moments: Moment[]): MachineHistory[] {
  const machines = new Map<string, Moment[]>();
  for (const moment of moments) {
    // A task that was renamed goes on under another name.
    const id = moment.seen.kind === 'task' ? 'task' : idOf(moment.seen.kind, moment.seen.name);
    if (!machines.get(id)?.push(moment)) machines.set(id, [moment]);
  }
  const lasts = [...machines.values()].flatMap((own) => own.at(-1)?.seen ?? []);
  // A machine is named after the key of the effect that started it. The readers of one review differ in a suffix.
  const byKey = new Map<string, Seen[]>();
  for (const last of lasts.filter(({ name }) => name.includes('/'))) {
    const key = last.kind === 'reading' ? last.name.replace(/-\d+$/, '') : last.name;
    byKey.set(key, [...(byKey.get(key) ?? []), last]);
  }

  function visitsOf([first, ...rest]: Moment[]): Visit[] {
    const visits: Visit[] = [];
    let [entered, latest] = [first?.seen, first?.seen];
    for (const next of [...rest, undefined]) {
      if (!entered || !latest) break;
      if (!next || endsStay(latest, next)) {
        const key = keyOf(entered.context);
        const started = byKey.get(key) ?? [];
        byKey.delete(key);
        const { text, tone } = next ? outcomeOf(latest, next, started) : standingOf(latest, started);
        visits.push({
          ...{ seq: entered.seq, path: entered.path, at: entered.at, until: next?.seen.at },
          ...{ text, tone },
          started: started.map(({ kind, name }) => idOf(kind, name)),
        });
        entered = next?.seen;
      }
      latest = next?.seen;
    }
    return visits;
  }

  return [...machines.values()].flatMap((own) => {
    const [last, visits] = [own.at(-1)?.seen, visitsOf(own)];
    const earlier = Math.max(0, visits.length - mostVisits);
    return last ? { id: idOf(last.kind, last.name), kind: last.kind, earlier, visits: visits.slice(earlier) } : [];
  });
}

/** Secrets are masked first, since a cut could leave half of one. */
export const shortened = (machines: MachineHistory[]) =>
  machines.map((machine) => ({
    ...machine,
    visits: machine.visits.map((visit) => ({ ...visit, text: oneLine(visit.text).slice(0, mostLetters) })),
  }));
