import { present } from '../../machines/effects.js';
import type { Work } from '../../machines/values.js';
import type { Verdict } from '../../machines/verdict.js';
import { refusalOf } from '../process/preflight.js';
import type { RepoFinish } from './finishing.js';

/** These checks belong to no task and have no parent machine, so each is its own owner. */
const prefix = '@finish-';

/** Runs the final checks on a commit, unless the ledger has its tree. It adopts a check that a killed `finish` left. */
export async function checkFinally({ engine, ctx, lack }: RepoFinish, work: Work): Promise<Verdict> {
  const { machines, scheduler, plan } = engine;
  const { repo } = ctx.plan;
  const request = { of: 'merge', work, repo } as const;
  const chosen = lack && (await engine.checkPlanner.choose(prefix, request));
  if (lack && chosen?.size && !chosen.passedBy) throw refusalOf({ ...lack, remedy: 'Finish it from that program.' });

  const isSame = (name: string) => {
    const { request, halt } = present(machines.check.states.get(name)).context;
    return !halt && request.of === 'merge' && request.repo === repo && request.work.tree === work.tree;
  };
  const left = machines.check.unfinished().filter((name) => name.startsWith(prefix));
  const name = left.find(isSame) ?? `${prefix}${engine.clock.now().toString(36)}-${machines.check.states.size}`;
  const isOutdated = (other: string) => {
    const { request } = present(machines.check.states.get(other)).context;
    return other !== name && request.of === 'merge' && request.repo === repo;
  };
  const halt = { kind: 'outdated', by: 'ashore finish', why: 'the base has moved' } as const;
  const stopped = left
    .filter(isOutdated)
    .map((other) => machines.check.insist(other, { type: 'halt', halt }, ({ isDone }) => isDone));
  await engine.unlessEnded(Promise.all(stopped));
  if (engine.halt) return { kind: 'stopped' };

  scheduler.mode = 'serving';
  // Those of other repositories too, since they may hold the only workspace.
  for (const other of left) machines.check.wake(other);
  machines.check.wake(name, { name, request, infraRetries: plan.infraRetries });
  await engine.rest();
  const verdict = machines.check.states.get(name)?.context.verdict ?? { kind: 'stopped' };
  return verdict.kind === 'passed' ? { ...verdict, by: name } : verdict;
}
