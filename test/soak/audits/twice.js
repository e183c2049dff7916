import { centsIn } from '../log.js';
import { crossings } from './cap.js';

const repeatedIn = (items) => items.filter((each, index) => items.indexOf(each) !== index);

/**
 * Nothing was paid for, or posted, twice. An agent's job may repeat the one before it only if a kill hit that job or its
 * service, or if it was running when the cap was reached. A kill of the engine or the forge excuses nothing.
 */
export function* auditTwice({ project: { log }, team, killer, pulls, comments, status }) {
  const ends = new Map(log.all('ended').map(({ job, index }) => [job, index]));
  const caps = crossings(log);
  const metCap = ({ job, day }) => caps.has(day) && (ends.get(job) ?? Infinity) > caps.get(day).index;
  const [latest, done] = [new Map(), new Set()];
  for (const entry of log.all('began')) {
    const { task, job, about } = entry;
    const [work, before] = [`${about} for ${task}`, latest.get(task)];
    const isExcused = before && (killer.hit.has(before.job) || metCap(before));
    latest.set(task, entry);
    if (!isExcused && done.has(work)) yield `a second job was paid to ${work}`;
    else if (!isExcused && about[0] === 'nothing') yield `a job was paid for ${task}, and found its work done`;
    if (!ends.has(job) && !killer.hit.has(job) && !metCap(entry))
      yield `the job to ${work} was cut short for no reason`;
    done.add(work);
  }

  const reports = log.all('reported');
  const unheard = centsIn([...killer.unheard].flatMap((job) => reports.findLast((each) => each.job === job) ?? []));
  const [spent, counted] = [centsIn(reports), Math.round(status.usage.usd * 100)];
  if (counted > spent || counted < spent - unheard)
    yield `the agents spent ${spent} cents, and ashore counted ${counted}`;

  for (const title of repeatedIn(pulls.map(({ title }) => title))) yield `"${title}" has a second pull request`;
  for (const [number, bodies] of comments) {
    if (team.issues.has(number) && bodies.length > 1) yield `issue ${number} has ${bodies.length} comments by ashore`;
    if (repeatedIn(bodies).length > 0) yield `#${number} has the same reply twice`;
  }
}
