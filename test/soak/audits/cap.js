import { centsIn } from '../log.js';
import { capInCents, jobs } from '../project.js';

/** By day, the report with which the agents' own account reached the cap. */
export function crossings(log) {
  const [sums, found] = [new Map(), new Map()];
  for (const report of log.all('reported')) {
    sums.set(report.day, (sums.get(report.day) ?? 0) + centsIn([report]));
    if (sums.get(report.day) >= capInCents && !found.has(report.day)) found.set(report.day, report);
  }
  return found;
}

/** From the report that reaches a day's cap on, each job that was running makes at most one report, that one included. */
export function* auditCap({ project: { log } }) {
  for (const [day, crossing] of crossings(log)) {
    const reports = log.all('reported').filter((each) => each.day === day);
    const late = reports.filter(({ index }) => index >= crossing.index);
    const makers = new Set(late.map(({ job }) => job)).size;
    if (late.length > makers || makers > jobs)
      yield `day ${day} cost ${centsIn(reports)} cents of ${capInCents}: ${makers} jobs made ${late.length} reports from the cap on`;
  }
}
