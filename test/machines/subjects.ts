import { checkContext } from '../../machines/check/context.js';
import { deliveryContext } from '../../machines/delivery/context.js';
import { finishContext } from '../../machines/finish/context.js';
import { issueContext } from '../../machines/issue/context.js';
import { landingContext } from '../../machines/landing/context.js';
import { readingContext } from '../../machines/reading/context.js';
import { remediationContext } from '../../machines/remediation/context.js';
import { reviewContext } from '../../machines/review/context.js';
import { runContext } from '../../machines/run/context.js';
import { stepsContext } from '../../machines/steps/context.js';
import { taskContext } from '../../machines/task/context.js';
import { waveContext } from '../../machines/wave/context.js';
import { runPolicy } from './event-samples.js';
import { assessment, found, plannedStep, reviewPolicy, work } from './samples.js';

const assignment = {
  ...{ task: 'a', role: 'remediate', attempt: 2, workspace: 'work-1', start: work, continuing: false },
  ...{ findings: found('check'), notes: [], tried: [], agent: 'first', conversation: null },
};

const commission = {
  ...{ role: 'review', seat: 'judge', agent: 'judge', lens: null, work, cycle: 1, threshold: 'P2' },
  ...{ assumptions: [], checkedBy: null, findings: [], earlierCommit: null, conversation: null },
};

/**
 * How each exported machine is walked. Counters never repeat, so two snapshots in the same state are taken for one
 * when they agree in `gist`. It is walked again with each of `otherInputs` laid over `input`.
 * A walk leaves out the events whose labels match `omits`, where others cover them and all together would be too many.
 * An error in one of the `fatal` effects ends the machine, for the next engine to repeat. Only the other inputs reach
 * those in `fatalInOthers`.
 */
export const subjects = {
  runMachine: {
    input: { policy: runPolicy(false) },
    schema: runContext,
    gist: ({ policy, reason, repo, started }) => [policy, reason, repo, started],
    fatal: ['check', 'createBranch', 'resolveBase', 'schedule'],
  },
  taskMachine: {
    input: { name: 'a' },
    otherInputs: [{ name: '@sync' }, { name: 'a@pr' }, { name: 'stepped' }],
    omits: ({ name }) =>
      name === 'a@pr'
        ? /^(claim|revert|rename|move|reconcile|settle|renew|revise|steer|clear\.(?!go))|throws|fault/
        : name === 'stepped'
          ? /^(claim|revert|rename|move|reconcile|settle|renew|revise|steer|admit\.command|(clear|compare|rebase)\.(?!go|plain|clean))|(?<!runSteps\.)throws|fault/
          : undefined,
    schema: taskContext,
    gist: (context, path) =>
      context.revert
        ? [context.halt?.kind]
        : [
            // By hand, the kind of task makes no difference.
            context.claim !== null ? 'claimed' : context.asked ? 'by hand' : context.policy?.kind,
            context.round && [context.round.findings[0].source, context.work?.tree === context.round.on.tree],
            context.sync?.mayRepair,
            context.sync?.mustProbe,
            context.loan !== null,
            context.resume,
            context.halt?.kind,
            context.rechecking,
            context.remediation !== null,
            context.stale.length > 0,
            context.findings.length > 0,
            context.work !== null,
            context.steps
              ?.map(({ id, outcome, tree }) => [id, outcome === 'passed' && tree === context.work?.tree])
              .sort(),
            path === 'executing.committing' && context.execution.outcome.kind,
            path.startsWith('accepting') && context.comparison,
            path === 'blocked' && context.findings[0]?.source,
          ],
    fatal: ['awaitClearance', 'awaitReverts', 'clear', 'land', 'read', 'review', 'sleep', 'stop', 'stopExecutor'],
    fatalInOthers: ['runSteps'],
  },
  stepsMachine: {
    input: {
      ...{ name: 'a/5', work, attempt: 1, notes: [], earlier: [], infraRetries: 1 },
      due: [
        plannedStep('accept', { waits: true, agent: 'judge' }),
        plannedStep('accept', { id: 'gate', runs: false, waits: true }),
      ],
    },
    otherInputs: [
      { work: null, due: [plannedStep('start')] },
      {
        work: null,
        due: [plannedStep('landed'), plannedStep('delivered')],
        landing: { task: 'a', work: 'one', commit: 'tip', ticket: 1, deliveredAs: null },
      },
    ],
    schema: stepsContext,
    gist: ({ due, landing, hasBegun, ran, signal, backoff, halt, work: known }) => [
      [due.length, landing?.deliveredAs, known !== null],
      [hasBegun, ran !== null, signal?.verdict, backoff?.count, halt !== null],
    ],
    fatal: ['awaitClearance', 'clear', 'sleep', 'stop'],
  },
  reviewMachine: {
    input: {
      name: 'a/8',
      work,
      assessment,
      policy: reviewPolicy,
      memory: null,
      assumptions: [],
      checkedBy: null,
      waived: [],
      infraRetries: 1,
    },
    schema: reviewContext,
    gist: (context) => context,
    fatal: ['read', 'stop'],
  },
  readingMachine: {
    input: { name: 'a/8.1-1', commission, infraRetries: 1 },
    schema: readingContext,
    gist: ({ silences, backoff, halt }) => [silences.length, backoff?.count, halt !== null],
    fatal: ['awaitClearance', 'clear', 'sleep', 'stop'],
  },
  waveMachine: {
    input: { name: '@wave-1' },
    schema: waveContext,
    gist: ({ policy, review, grantedAt, reason, hasGrown }) => [
      policy,
      hasGrown,
      (review?.cycles ?? 0) - grantedAt,
      review?.open.length,
      reason?.kind,
    ],
    fatal: ['review'],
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
  deliveryMachine: {
    input: { name: 'a/pr9', ticket: 9, landed: { commit: 'one', step: 6, list: 'list' }, branch: 'b', infraRetries: 1 },
    otherInputs: [
      ...[false, true].map((isAuto) => ({ whole: { base: { branch: 'main' }, to: 'pull', isAuto } })),
      { branch: 'reviewed' },
      { branch: 'reviewed', name: '@pr/pr9', ofRun: { base: 'main', after: 0 } },
    ],
    omits: ({ branch }) =>
      branch === 'reviewed'
        ? /^survey\.(?!reviewed|merged$)|^propose\.(?!reviewed)|^check\.(gaveOut|stopped)|^(mergePull|land)\.(?!moved|landed)/
        : /reviewed/,
    schema: deliveryContext,
    gist: ({ survey, checked, published, hasAsked, arrival, obstacle, round, trouble, answer, call, called }, path) => [
      [checked?.tree, published?.commit, hasAsked],
      ['building', 'merging'].includes(path) ? survey : [arrival !== null, obstacle?.isBrief],
      [round && [trouble !== undefined], answer && [answer.work], call?.key === called?.key],
    ],
    fatal: ['awaitNews', 'land', 'withdraw'],
  },
  issueMachine: {
    input: { name: 'a/issue', wanted: 'words', step: 1 },
    schema: issueContext,
    gist: ({ step, keys, heardUpTo, ...rest }) => rest,
    fatal: [],
  },
  finishMachine: {
    input: { name: '@finish/9', options: {}, parts: [] },
    schema: finishContext,
    gist: ({ parts }) => parts,
    fatal: ['confirm', 'deliver', 'route'],
  },
  archiveMachine: {
    input: { name: 'work-1', hasFolder: true, delivered: [] },
    gist: () => [],
    fatal: ['moveFolder', 'moveRefs', 'release', 'stopWork', 'sweep'],
  },
  lifecycleMachine: { gist: ({ halt }) => halt, fatal: [] },
  remediationMachine: {
    input: { name: 'a/7', assignment },
    schema: remediationContext,
    gist: (context) => context,
    fatal: ['claimAttempt', 'stopExecutor'],
  },
};
