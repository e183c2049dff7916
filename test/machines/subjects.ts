import { checkContext } from '../../machines/check/context.js';
import { landingContext } from '../../machines/landing/context.js';
import { remediationContext } from '../../machines/remediation/context.js';
import { runContext } from '../../machines/run/context.js';
import { taskContext } from '../../machines/task/context.js';
import { found, runPolicy, work } from './samples.js';

const assignment = {
  ...{ task: 'a', role: 'remediate', attempt: 2, workspace: 'work-1', start: work, continuing: false },
  ...{ findings: found('check'), notes: [], tried: [], agent: 'first', conversation: null },
};

/**
 * How each exported machine is walked. Counters never repeat, so two snapshots in the same state are taken for one
 * when they agree in `gist`. An error in one of the `fatal` effects ends the machine, for the next engine to repeat.
 */
export const subjects = {
  runMachine: {
    input: { policy: runPolicy(false) },
    schema: runContext,
    gist: ({ policy, reason }) => [policy, reason],
    fatal: ['check', 'createBranch', 'resolveBase', 'schedule'],
  },
  taskMachine: {
    input: { name: 'a' },
    schema: taskContext,
    gist: (context, path) => [
      context.policy?.kind,
      context.resume,
      context.halt?.kind,
      context.rechecking,
      context.remediation !== null,
      context.stale.length > 0,
      context.findings.length > 0,
      context.work !== null,
      path === 'executing.committing' && context.execution.outcome.kind,
      path === 'blocked' && context.findings[0]?.source,
    ],
    fatal: ['awaitClearance', 'clear', 'land', 'sleep', 'stop', 'stopExecutor'],
  },
  checkMachine: {
    input: { name: 'a/5', request: { of: 'task', work, ahead: [] }, infraRetries: 1 },
    schema: checkContext,
    gist: ({ step, holds, evidence, flaky, halt, backoff, ...rest }) => [rest, backoff?.count],
    fatal: ['sleep', 'stop'],
  },
  landingMachine: {
    input: { name: 'a/6', ticket: 1, work, workspace: 'work-1', infraRetries: 1 },
    schema: landingContext,
    gist: ({ step, ...rest }) => rest,
    fatal: ['advance', 'stop'],
  },
  remediationMachine: {
    input: { name: 'a/7', assignment },
    schema: remediationContext,
    gist: (context) => context,
    fatal: ['claimAttempt', 'stopExecutor'],
  },
};
