import { defaultReviewer } from './agents.js';
import type { Step } from './schema/step.js';

export type { Step };

/** The points of a task's life at which a step can run, in order. */
export const stepPoints = ['start', 'accept', 'landed', 'delivered'] as const;
export type StepPoint = (typeof stepPoints)[number];

/** A late step runs once its task has landed, so it can hold nothing back. */
export const isLate = ({ at }: { at: StepPoint }) => at === 'landed' || at === 'delivered';

interface Keys<Each> {
  steps?: Each[];
  agent?: string;
}

/** A task's own steps, or else the plan's. A command reads no brief, so it inherits no `prompt` step at `start`. */
export function stepsOfTask<Each extends { at?: string; prompt?: string; agent?: string }>(
  task: Keys<Each> & { run?: unknown },
  plan: Keys<Each>,
): Each[] | undefined {
  const inherited = plan.steps?.filter(({ at, prompt }) => !(task.run !== undefined && at === 'start' && prompt));
  const usual = defaultReviewer(task.agent, plan.agent);
  return (task.steps ?? inherited)?.map((step) => (step.prompt && !step.agent ? { ...step, agent: usual } : step));
}
