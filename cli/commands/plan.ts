import { readPlan } from '../../engine/plan.js';
import { stagesOf } from '../../plan/graph.js';
import { asWritten, branchOf, type Plan } from '../../plan/plan.js';
import { listed, warningsOf } from '../../plan/warnings.js';
import { withBarriers } from '../../plan/waves.js';
import type { Context } from '../context.js';
import { colors, counted, oneLine } from '../text.js';

function planView(plan: Plan): string {
  const tasks = new Map(plan.tasks.map((task) => [task.id, task]));
  const width = plan.tasks.reduce((most, { id }) => Math.max(most, Math.min(id.length, 30)), 0);
  const rows = stagesOf(withBarriers(plan.tasks))
    .map((stage) => stage.filter((id) => tasks.has(id)))
    .filter((stage) => stage.length > 0)
    .flatMap((stage, index) =>
      stage.flatMap((id, position) => {
        const task = tasks.get(id);
        if (!task) return [];
        const what = task.title === id ? (task.run ?? '') : task.title;
        const facts = [
          task.run === undefined && (task.agent ?? 'no agent'),
          task.needs.length > 0 && `needs ${listed(task.needs)}`,
        ].filter(Boolean);
        const stageNumber = String(position === 0 ? index + 1 : '').padStart(3);
        return `${stageNumber}  ${id.padEnd(width)}  ${oneLine(what).slice(0, 80)}${facts.length > 0 ? colors.dim(`  (${oneLine(facts.join('; '))})`) : ''}`;
      }),
    );
  const heading = `${colors.bold(plan.name)}: ${counted(plan.tasks.length, 'task')} to land on ${oneLine(branchOf(plan))}, ${plan.jobs} at a time. Tasks of one stage can run at once.`;
  return [heading, ...rows].join('\n');
}

export async function plan(context: Context): Promise<void> {
  const read = await readPlan(context);
  context.answer(asWritten(read), () => planView(read));
  for (const warning of warningsOf(read)) process.stderr.write(`! ${warning}\n`);
}
