import { readPlan } from '../../engine/locate/read-plan.js';
import { type Survey, surveyPlan } from '../../engine/setup/survey.js';
import { asWritten, branchOf, type Plan } from '../../plan/plan.js';
import { branchesOf, listRepos } from '../../plan/repositories.js';
import { listed } from '../../plan/warnings.js';
import type { Context } from '../context.js';
import { colors, counted, oneLine, warn, widthOfIds } from '../text.js';

function chainView(ids: string[]): string {
  const shown = ids.length > 20 ? [...ids.slice(0, 10), `… ${ids.length - 15} more …`, ...ids.slice(-5)] : ids;
  return `Critical path, ${counted(ids.length, 'task')} long: ${shown.join(' → ')}`;
}

function planView(plan: Plan, { stages, criticalPath }: Survey): string {
  const tasks = new Map(plan.tasks.map((task) => [task.id, task]));
  const width = widthOfIds(plan.tasks);
  const rows = stages.flatMap((stage, index) =>
    stage.flatMap(({ id, holdsUp, isExact }, position) => {
      const task = tasks.get(id);
      if (!task) return [];
      const what = task.title === id ? (task.run ?? '') : task.title;
      const facts = [
        task.run === undefined && (task.agent ?? 'no agent'),
        task.repo !== undefined && `in ${task.repo}`,
        task.wave !== undefined && `wave ${task.wave}`,
        task.needs.length > 0 && `needs ${listed(task.needs)}`,
        task.steps?.length && `steps ${listed(task.steps.map((step) => step.id))}`,
        holdsUp > 0 && `holds up ${isExact ? '' : 'at least '}${holdsUp}`,
      ].filter(Boolean);
      const stageNumber = String(position === 0 ? index + 1 : '').padStart(3);
      const aside = facts.length > 0 ? colors.dim(`  (${oneLine(facts.join('; '))})`) : '';
      return `${stageNumber}  ${id.padEnd(width)}  ${oneLine(what).slice(0, 80)}${aside}`;
    }),
  );
  const widest = stages.reduce((most, stage) => Math.max(most, stage.length), 0);
  const heading = `${colors.bold(plan.name)}: ${counted(plan.tasks.length, 'task')} to land on ${oneLine(branchesOf({ branch: branchOf(plan), repos: listRepos(plan) }))}, ${plan.jobs} at a time.`;
  if (rows.length === 0) return heading;
  const together =
    widest > 1 ? `Tasks of one stage can run at once, and the widest has ${widest}.` : 'Each waits for the one before.';
  return [`${heading} ${together}`, ...rows, ...(criticalPath.length > 1 ? [chainView(criticalPath)] : [])].join('\n');
}

export async function plan(context: Context): Promise<void> {
  const read = await readPlan({ ...context, notice: warn });
  const survey = await surveyPlan(read, context);
  context.printResult(context.json && asWritten(read), () => planView(read, survey));
  for (const warning of survey.warnings) process.stderr.write(`! ${context.withGlobalFlags(oneLine(warning))}\n`);
}
