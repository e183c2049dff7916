import type { Contender } from '../../landing/turns.js';
import { is, type Position } from '../../tags.js';
import type { TaskContext } from '../context.js';

/** The task as a contender for its files, if it has a turn. A task is parked while it waits for a person or for hours. */
export const contenderOf = (state: Position & { context: TaskContext }, turn = state.context.turn) =>
  turn
    ? ({
        name: state.context.name,
        repo: state.context.policy?.repo,
        turn,
        isRepair: is(state, 'yielding') && state.context.findings.length > 0,
        isParked: is(state, 'awaitsApproval', 'awaitsAnswer', 'heldUp'),
      } satisfies Contender)
    : undefined;
