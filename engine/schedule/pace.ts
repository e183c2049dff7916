import { is, isUnderWay } from '../../machines/tags.js';
import type { Pace } from '../read/estimate.js';
import type { Uses } from '../runtime/runtime.js';

/** Few enough to follow a change of pace, and enough for their median to pass over a night with no engine. */
const keptTimes = 15;

/** Records how long tasks take, from their first worktree to their landing. It adds to batches that are written anyway. */
export function recordPace({ machines, records, config, clock }: Uses<'machines' | 'records' | 'config' | 'clock'>) {
  machines.task.subscribe((name, state) => {
    // A sync or a follow-up is no measure of the plan's tasks, and a snapshot that is only being loaded is no news.
    const hasEnded = !isUnderWay(state);
    if (name.includes('@') || !(hasEnded || machines.task.isAwake(name))) return;
    const { began, took }: Omit<Pace, 'jobs'> = records.get('pace') ?? { began: [], took: { agent: [], run: [] } };
    const own = began.find(({ task }) => task === name);
    const put = (change: Partial<Pace>) =>
      records.put('pace', '', { began, took, jobs: config.jobs(records.settings()), ...change });

    if (!own && !hasEnded && state?.context.holds.workspace && !state.context.commit)
      put({ began: [...began, { task: name, at: clock.now() }] });
    if (!own || !hasEnded) return;
    const kind = is(state, 'landed') && state?.context.policy?.kind;
    put({
      began: began.filter((each) => each !== own),
      took: kind ? { ...took, [kind]: [...took[kind], clock.now() - own.at].slice(-keptTimes) } : took,
    });
  });
}
