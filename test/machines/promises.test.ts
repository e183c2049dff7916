import { describe, expect, test } from '@jest/globals';
import { begins, callsOf, distinct, edgesFrom, routesTo, walk } from './walk.js';

describe('a task', () => {
  const edges = () => walk('taskMachine').edges;
  const executes = (edge) => begins('execute')(edge) || begins('remediate')(edge);

  test.each(['inspect.clean', 'check.passed'])(
    'goes to the queue only by way of %s since its work last changed',
    (gate) => {
      const changes = edges().filter(({ before, after }) => before.context.work?.tree !== after.context.work?.tree);
      const ungated = edgesFrom(
        [walk('taskMachine').start, ...changes.map(({ target }) => target)],
        ({ label }) => label === gate,
      );
      expect(routesTo(ungated.filter(begins('land')).filter(({ calls }) => !calls[0].input.work.isRevert))).toEqual([]);
    },
  );

  test('lands only when its landing says so, even if it was being stopped', () => {
    // A correction only records a landing that git shows.
    const isCorrection = ({ type }) => ['rename', 'reconcile', 'settle'].includes(type);
    const own = edges().filter(({ source, event }) => !source.path.startsWith('reverting') && !isCorrection(event));
    const landings = own.filter(({ target }) => target.path === 'landed');
    expect(distinct(landings.map(({ label }) => label))).toEqual(['land.landed', 'stop.landed']);
    const ignored = own.filter(({ event, target }) => event.output?.kind === 'landed' && target.path !== 'landed');
    expect(routesTo(ignored)).toEqual([]);
  });

  test('is blocked as reverted if its revert lands, and otherwise stays landed', () => {
    const ends = edges().filter(
      ({ source, target, after }) =>
        source.path.startsWith('reverting') && !target.path.startsWith('reverting') && after.status !== 'error',
    );
    const summary = ({ event, target, after: { context } }) =>
      `${event.output?.kind === 'landed'} ${target.path} ${context.reason?.kind} ${context.commit}`;
    expect(distinct(ends.map(summary))).toEqual(['false landed undefined tip', 'true blocked reverted null']);
  });

  test('neither resets nor gives up a lent worktree before it has read it again, unless it has ended', () => {
    const lent = edges().filter(({ before, after }) => before.context.loan && after.status === 'active');
    const isRead = ({ label }) => /^capture\.(?!throws)|^lend\.vanished/.test(label);
    const endangers = (edge) =>
      !edge.after.context.loan ||
      edge.after.context.holds.workspace !== 'work-1' ||
      edge.calls.some(({ name, input }) => !['lend', 'capture'].includes(name) && input.workspace === 'work-1');
    expect(lent.length).toBeGreaterThan(0);
    expect(routesTo(lent.filter((edge) => !isRead(edge) && endangers(edge)))).toEqual([]);
  });

  test('runs its executor only with a seat and its locks, and has neither while it waits', () => {
    const seated = ({ after: { context } }) => context.holds.seat || context.holds.locks.length > 0;
    expect(
      distinct(
        edges()
          .filter(executes)
          .map(({ after }) => JSON.stringify(after.context.holds)),
      ),
    ).toEqual([JSON.stringify({ workspace: 'work-1', seat: true, locks: ['db'] })]);
    const idle = edges().filter(({ target }) => /waiting|accepting|blocked|pending/.test(target.path));
    expect(routesTo(idle.filter(seated))).toEqual([]);
  });

  test('commits what its executor left before it gives up the worktree or does anything else in it', () => {
    const started = edges()
      .filter(executes)
      .map(({ target }) => target);
    const uncommitted = edgesFrom(started, ({ label }) => /^capture\.(?!throws)/.test(label));
    const loses = (edge) =>
      begins('prepare')(edge) || (edge.after.context.holds.workspace === null && edge.target.path !== 'skipped');
    expect(routesTo(uncommitted.filter(loses))).toEqual([]);
  });

  test('spends an attempt only on an executor that had its turn', () => {
    const spending = edges().filter(({ before, after }) => after.context.attempts > before.context.attempts);
    const endings = spending.map(({ event }) => event.output?.outcome.kind ?? event.type);
    expect(distinct(endings)).toEqual(['failed', 'finished', 'gaveUp', 'submit']);
  });

  test('starts no executor once it is halted, or told to go on from its commit', () => {
    const unwanted = edges()
      .filter(executes)
      .filter(({ after: { context } }) => context.halt || context.rechecking);
    expect(routesTo(unwanted)).toEqual([]);
  });

  test('says why it is blocked and what to type', () => {
    const blocked = edges().filter(({ target }) => target.path === 'blocked');
    const isMute = ({ after: { context } }) => !context.reason?.message || !context.reason.remedy.includes('ashore ');
    expect(routesTo(blocked.filter(isMute))).toEqual([]);
  });

  test('settles each remediation before it opens another or comes to rest', () => {
    const overwrites = edges()
      .filter(begins('remediate'))
      .filter(({ before }) => before.context.remediation !== null);
    expect(routesTo(overwrites)).toEqual([]);
    const rests = edges().filter(({ target }) => ['blocked', 'landed', 'skipped'].includes(target.path));
    expect(routesTo(rests.filter(({ after }) => after.context.remediation !== null))).toEqual([]);
  });
});

describe('a list of checks', () => {
  const edges = () => walk('checkMachine').edges;

  test('passes only when it is empty, is in the ledger, or has had its last check pass', () => {
    const passes = edges().filter(({ target }) => target.path === 'passed');
    expect(distinct(passes.map(({ label, after }) => `${label} ${after.context.index} ${after.output.by}`))).toEqual([
      'chooseChecks.inLedger 0 b/4',
      'chooseChecks.none 0 null',
      'runCheck.passed 2 a/5',
    ]);
    const moves = edges().filter(({ before, after }) => after.context.index > before.context.index);
    expect(distinct(moves.map(({ label }) => label))).toEqual(['runCheck.passed']);
  });

  test("blames a task for the plan's check or for set-up only once a good tip has passed it", () => {
    const blames = edges().filter(({ target, after }) => target.path === 'failed' && after.context.chosen.tipWasGood);
    expect(distinct(blames.map(({ label, after }) => `${label} ${after.output.findings[0].source}`))).toEqual([
      'check.passed check',
      'runCheck.failedWithRetry check',
      'runCheck.regressed regression',
    ]);
  });

  test('is run once more when the tip has only just recovered', () => {
    const recoveries = edges().filter(({ label, before }) => label === 'check.passed' && before.context.tipWasDown);
    expect(distinct(recoveries.map(({ target }) => target.path))).toEqual(['choosing']);
  });

  test('holds a lock only while a check runs', () => {
    const locked = edges().filter(({ after }) => after.context.holds.locks.length > 0);
    expect(distinct(locked.map(({ target }) => target.path))).toEqual(['running', 'stopping']);
  });
});

describe('a landing', () => {
  const edges = () => walk('landingMachine').edges;

  test.each(['check.passed', 'turn.first'])(
    'moves the branch only by way of %s since its candidate was built',
    (gate) => {
      const built = edges().filter(({ label }) => /^(rebase|regenerate)\./.test(label));
      const ungated = edgesFrom(
        built.map(({ target }) => target),
        ({ label }) => label === gate,
      );
      expect(routesTo(ungated.filter(begins('advance')))).toEqual([]);
    },
  );

  test('moves the branch to the very commit that was checked', () => {
    const passes = edges().filter(({ label }) => label === 'check.passed');
    const pairs = passes.flatMap(({ before, target }) =>
      edgesFrom([target], begins('rebase'))
        .filter(begins('advance'))
        .map(({ calls }) => `${callsOf(before)[0].input.request.work.commit} ${calls[0].input.candidate.commit}`),
    );
    expect(distinct(pairs)).toEqual(['one one', 'two two']);
  });

  test('takes no halt, nor anything else, while it advances', () => {
    const taken = edges().filter(({ source }) => source.path === 'advancing');
    expect(distinct(taken.map(({ label }) => label.split('.')[0]))).toEqual(['advance']);
  });

  test('never advances after a halt', () => {
    const halted = edges().filter(({ event }) => event.type === 'halt');
    expect(routesTo(edgesFrom(halted.map(({ target }) => target)).filter(begins('advance')))).toEqual([]);
  });

  test('counts a failure or a conflict only at its turn, on a tip that has not moved', () => {
    const counted = edges().filter(({ after }) => after.output?.findings);
    expect(distinct(counted.map(({ label, target }) => `${label} ${target.path}`))).toEqual([
      'readTip.same conflicted',
      'readTip.same failed',
    ]);
    expect(
      distinct(
        edges()
          .filter(begins('readTip'))
          .map(({ label }) => label),
      ),
    ).toEqual(['turn.first']);
  });
});

describe('a remediation', () => {
  const edges = () => walk('remediationMachine').edges;

  test('runs its executor at most once, and only after its claim is granted', () => {
    const starts = edges().filter(begins('execute'));
    expect(starts.map(({ label }) => label)).toEqual(['claimAttempt.claimed']);
    expect(routesTo(edgesFrom([starts[0].target]).filter(begins('execute')))).toEqual([]);
  });

  test('settles once, as fixed only if its executor had its turn and the gates hold nothing against the repair', () => {
    const settling = edges().filter(({ before, after }) => before.context.settlement !== after.context.settlement);
    expect(distinct(settling.map(({ after }) => after.status))).toEqual(['done']);
    const after = (outcome) =>
      distinct(
        settling
          .filter(({ before }) => before.context.execution.outcome.kind === outcome)
          .map((edge) => `${edge.label} ${edge.after.output}`),
      );
    expect(after('finished')).toEqual([
      'judged.clean fixed',
      'judged.conflicted fixed',
      'judged.never interrupted',
      'judged.same not-fixed',
    ]);
    for (const outcome of ['interrupted', 'fault', 'asked'])
      expect(distinct(after(outcome).map((each) => each.split(' ')[1]))).toEqual(['interrupted']);
  });
});

describe('a run', () => {
  const edges = () => walk('runMachine').edges;

  test('makes its branch only from a base that passed, or that may fail', () => {
    const branching = edges().filter(begins('createBranch'));
    expect(distinct(branching.map(({ label, after }) => `${label} ${after.context.policy.baseMayFail}`))).toEqual([
      'check.passed false',
      'createBranch.created false',
      'resolveBase.resolved true',
    ]);
    // No base is looked at once a branch has been made, until the plan brings another repository.
    const afterBranch = edges().filter(({ label }) => label === 'createBranch.created');
    expect(distinct(afterBranch.map(({ target }) => target.path))).toEqual(['running', 'starting.branching']);
  });

  test('is done only when no task is left and the final tip has passed', () => {
    const ways = (path) => edges().filter(({ target, after }) => target.path === path && after.status === 'active');
    expect(distinct(ways('done').map(({ source, label }) => `${source.path} ${label}`))).toEqual([
      'checking check.passed',
    ]);
    const turns = ways('checking').map(({ label, after }) => `${label} ${after.context.repo}`);
    expect(distinct(turns)).toEqual(['check.passed api', 'schedule.finished null']);
    const isLast = ({ repo, policy }) => repo === (policy.repos.at(-1)?.name ?? null);
    expect(ways('done').every(({ before }) => isLast(before.context))).toBe(true);
  });
});
