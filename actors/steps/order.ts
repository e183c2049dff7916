import type { Allowed, InputOf } from '../../machines/effects.js';
import type { Step } from '../../plan/steps.js';

/** One job of a step. The engine adds the step as the plan has it now, and the present id of its task. */
export type StepOrder = Omit<InputOf<'runStep'>, 'id'> & Allowed & { step: Step; task: string };
