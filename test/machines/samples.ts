import { plainComparison } from '../../machines/comparison.js';
import { executionOf } from '../../machines/execution.js';
import { findingOf } from '../../machines/finding.js';
import { deliveryResults } from './delivery-samples.js';

// What the world may answer a machine. The walks try every sample in every state that can receive it.

export const tip = { commit: 'tip', tree: 'tip tree', base: 'tip', baseTree: 'tip tree' };
const changed = (work) => {
  const name = work.commit === 'one' ? 'two' : 'one';
  return { ...work, commit: name, tree: `${name} tree` };
};
export const work = changed(tip);

const fault = { message: 'the disk is full', at: 0 };
const failure = { title: 'it failed', evidence: 'expected 2' };
export const found = (source) => [findingOf(source, work.commit, failure)];

const setbacks = { fault: { kind: 'fault', fault }, interrupted: { kind: 'interrupted' } };
const unfinished = { gaveOut: { kind: 'gaveOut', message: fault.message }, stopped: { kind: 'stopped' } };
const landed = { kind: 'landed', commit: 'candidate', by: 'a/9.2', flaky: [] };

const executions = {
  finished: executionOf({ kind: 'finished' }),
  failed: executionOf({ kind: 'failed', source: 'executor', failure }),
  gaveUp: executionOf({ kind: 'gaveUp', why: 'it cannot be done' }),
  asked: executionOf({ kind: 'asked', question: 'Which?' }),
  limited: executionOf({ kind: 'limited', message: 'the limit is reached' }),
  loggedOut: executionOf({ kind: 'loggedOut', message: 'the login has expired', remedy: 'log in' }),
  fault: executionOf(setbacks.fault),
  interrupted: executionOf(setbacks.interrupted),
};

const chosen = (more) => ({
  ...{ work, list: 'list', size: 2, ledgerKey: 'ledger', passedBy: null, tipWasGood: true },
  ...more,
});
const ran = (more) => ({
  kind: 'ran',
  evidence: {
    ...{ command: 'npm test', origin: 'plan', owner: null, covers: [], retries: 0, tree: work.tree },
    ...{ exit: more.failure ? 1 : 0, at: 0, ms: 1, log: 'log', failure: null, ...more },
  },
});
const rebased = (more) => (input) => ({ work: input.work ?? tip, conflicts: [], stale: [], ...(input.work && more) });

const compared = (more) => (input) => ({ work: input.work, comparison: { ...plainComparison, ...more } });

export const assessment = { patch: 'patch', files: 1, lines: 1, sensitive: [] };
export const reviewPolicy = {
  by: ['judge'],
  threshold: 'P2',
  skeptic: 'skeptic',
  critic: 'critic',
  lenses: [],
  continue: false,
};
const remark = { severity: 'P1', title: 'It leaks', detail: 'On every call', file: 'a', isPlaced: true };
const answerWith = (findings, refutations = []) => ({
  verdict: findings.length > 0 ? 'fail' : 'pass',
  findings,
  earlier: [],
  refutations,
});
const opinions =
  (said) =>
  ({ commissions }) =>
    commissions.map((each) => ({
      seat: each.seat,
      agent: each.agent,
      conversation: null,
      answer: null,
      absence: null,
      ...said(each),
    }));
const consulted = (outcome) => ({ outcome, spend: null, conversation: null });
const reviewed = (kind) => (input) => {
  const open =
    kind === 'failed' ? found('review').map((finding) => ({ ...finding, by: ['judge'], isBlocking: true })) : [];
  const blank = { cycles: 0, commit: null, patch: null, open: [], conversations: {}, unused: null, unverified: [] };
  const judged = {
    ...blank,
    open,
    cycles: (input.memory?.cycles ?? 0) + 1,
    commit: input.work.commit,
    patch: input.assessment.patch,
  };
  return { kind, message: '', memory: kind === 'passed' || kind === 'failed' ? judged : (input.memory ?? blank) };
};

export const plannedStep = (at, more) => ({ id: at, at, runs: true, waits: false, agent: null, job: 'job', ...more });
const stepped = (kind, outcome) => (input) => {
  const { commit, tree } = input.work ?? tip;
  const results = input.due.map(({ id, at, job }) => ({ id, at, job, outcome, commit, tree, summary: '', failure }));
  return { kind, message: fault.message, results };
};

/** For each effect, its results by name: a value, or a function of the effect's input. Any effect may also throw. */
const turn = { ticket: 1, paths: ['a'] };

const parts = (outcome) => [{ tip: 'tip', arrival: { base: 'main', outcome, message: '' } }];
const done = { done: undefined };

export const results = {
  route: { routed: { parts: parts('ready') } },
  deliver: {
    ...Object.fromEntries(
      ['ready', 'merged', 'open', 'waiting', 'conflict', 'failed'].map((each) => [
        each,
        { parts: parts(each), isOvertaken: false },
      ]),
    ),
    overtaken: { parts: parts('ready'), isOvertaken: true },
  },
  confirm: { current: true, changed: false },
  ...{ stopWork: done, moveRefs: done, release: done, moveFolder: done, sweep: done },
  ...deliveryResults(tip, work, found('conflict')),
  tell: { told: { kind: 'told', heardUpTo: 1 }, failed: { kind: 'failed' } },
  obey: { obeyed: { kind: 'obeyed' }, later: { kind: 'later' } },
  closeIssue: { closed: { kind: 'closed' }, failed: { kind: 'failed' } },
  resolveBase: { resolved: tip },
  createBranch: { created: undefined },
  readTip: { same: tip, moved: { ...tip, commit: 'newer tip' } },
  rebase: {
    clean: rebased({}),
    conflicted: rebased({ conflicts: found('conflict') }),
    stale: rebased({ stale: ['deps.lock'] }),
  },
  prepare: { ready: { kind: 'ready' }, failed: { kind: 'failed', failure }, ...setbacks },
  execute: executions,
  lend: {
    lent: { kind: 'lent', paths: { worktree: '/work', packet: '/packet', brief: '/brief' } },
    vanished: { kind: 'vanished', fault },
  },
  capture: {
    changed: ({ start }) => ({ kind: 'captured', work: changed(start), nested: [] }),
    unchanged: ({ start }) => ({ kind: 'captured', work: start, nested: [] }),
    vanished: { kind: 'vanished', fault },
  },
  regenerate: {
    made: (input) => ({ kind: 'made', work: changed(input.work) }),
    failed: { kind: 'failed', failure },
    ...setbacks,
  },
  inspect: { clean: [], outOfScope: found('scope'), markers: found('markers') },
  compare: {
    plain: compared({}),
    hooked: compared({ hasHooks: true }),
    proof: compared({ withoutChange: { kind: 'withoutChange', work } }),
    edited: compared({ asBefore: { variant: { kind: 'asBefore', work }, finding: found('edit')[0] } }),
    editedAtEnd: compared({
      asBefore: { variant: { kind: 'asBefore', work }, finding: found('edit')[0] },
      atEnd: { kind: 'atEnd', work },
    }),
    doubted: compared({ doubts: found('edit'), judge: 'judge' }),
  },
  runHooks: {
    passed: (input) => ({ kind: 'passed', work: input.work, message: 'Do it' }),
    rewrote: (input) => ({ kind: 'passed', work: changed(input.work), message: 'Do it' }),
    failed: { kind: 'failed', failure },
    ...setbacks,
  },
  advance: {
    landed: { kind: 'landed' },
    moved: { kind: 'moved' },
    checkedOut: { kind: 'checkedOut', path: '/checkout' },
    fault: setbacks.fault,
  },

  schedule: {
    finished: { blocked: 0, unfinished: 0 },
    blocked: { blocked: 1, unfinished: 1 },
    waiting: { blocked: 0, unfinished: 1 },
  },
  chooseChecks: {
    some: chosen({}),
    onBadTip: chosen({ tipWasGood: false }),
    none: chosen({ size: 0 }),
    inLedger: chosen({ passedBy: 'b/4' }),
  },
  runCheck: {
    passed: ran({}),
    failed: ran({ failure }),
    failedWithRetry: ran({ failure, origin: 'task', owner: 'a', retries: 1 }),
    regressed: ran({ failure, origin: 'regression', owner: 'b' }),
    ...setbacks,
  },
  check: {
    passed: { kind: 'passed', by: 'a/5', flaky: [] },
    failed: { kind: 'failed', findings: found('check') },
    ...unfinished,
  },
  land: {
    landed,
    failed: { kind: 'failed', findings: found('check') },
    conflicted: { kind: 'conflicted', findings: found('conflict'), turn },
    yielded: { kind: 'stopped', turn },
    fault: setbacks.fault,
    ...unfinished,
  },
  clear: {
    go: ({ agent, by }) => ({ kind: 'go', choice: { agent, by } }),
    ...Object.fromEntries(
      ['limit', 'budget', 'manual'].map((kind) => [
        kind,
        { kind: 'wait', holdUp: { kind, message: 'no', remedy: 'wait' } },
      ]),
    ),
  },
  assess: { assessed: (input) => ({ ...assessment, patch: input.work.tree }) },
  review: Object.fromEntries(['passed', 'failed', 'noVerdict', 'gaveOut'].map((kind) => [kind, reviewed(kind)])),
  read: {
    content: opinions(() => ({ answer: answerWith([]) })),
    objects: opinions(() => ({ answer: answerWith([remark]) })),
    refutes: opinions(({ findings }) => ({
      answer: answerWith(
        [],
        findings.map(({ id }) => ({ id, evidence: 'It is closed' })),
      ),
    })),
    ...Object.fromEntries(
      ['silent', 'gaveOut', 'stopped'].map((kind) => [kind, opinions(() => ({ absence: { kind, message: '' } }))]),
    ),
  },
  consult: {
    answered: consulted({ kind: 'answered', answer: answerWith([remark]) }),
    silent: consulted({ kind: 'silent', message: 'it gave no result' }),
    limited: consulted(executions.limited.outcome),
    fault: consulted(setbacks.fault),
    interrupted: consulted(setbacks.interrupted),
  },
  runStep: Object.fromEntries(
    [
      { kind: 'finished', summary: 'Done.' },
      { kind: 'failed', summary: '', failure },
      { kind: 'silent', message: 'it gave no verdict' },
      ...Object.values(setbacks),
    ].map((outcome) => [outcome.kind, { outcome, spend: null }]),
  ),
  runSteps: {
    passed: stepped('passed', 'passed'),
    failed: stepped('failed', 'failed'),
    stopped: stepped('stopped', 'stopped'),
    gaveOut: stepped('gaveOut', 'failed'),
  },
  gather: { some: { work, assessment, assumptions: [], checkedBy: null }, none: null },
  attribute: { attributed: { a: ['a'] } },
  awaitClearance: { cleared: undefined },
  remediate: executions,
  claimAttempt: { claimed: true, stale: false },
  stop: { stopped: null, landed: (_, { before }) => (before === 'land' ? landed : null) },
  stopExecutor: { interrupted: executions.interrupted, finished: executions.finished },
  awaitReverts: { clear: { kind: 'clear' }, gaveOut: { kind: 'gaveOut', message: 'b stayed on the branch' } },
  awaitTurn: { up: undefined },
  awaitBranchFree: { free: undefined },
  sleep: { over: undefined },
};
