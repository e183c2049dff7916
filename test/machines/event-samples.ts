import { found, plannedStep, reviewPolicy, tip, work } from './samples.js';

// What the engine and people may send a machine.

const halt = (kind) => ({ type: 'halt', halt: { kind, by: 'someone', why: '' } });

const policy = (kind) => ({
  generates: kind === 'run',
  kind,
  ...{ agent: kind === 'agent' ? 'first' : null, pin: null, assumes: false },
  escalate: kind === 'agent' ? { after: 1, to: ['second'] } : null,
  review: kind === 'agent' ? reviewPolicy : null,
  approve: kind === 'agent',
  attempts: 2,
  infraRetries: 1,
  allowEmpty: false,
  locks: ['db'],
  job: '',
  inputs: '',
});
const admission = (kind) => (context) => {
  const { review } = policy(kind);
  const steps = context.name === 'stepped' ? [plannedStep('start'), plannedStep('accept')] : undefined;
  // A sync task only starts with a sync, and a follow-up with a round.
  if (context.name === '@sync' && !context.sync) return { type: 'nothing' };
  if (context.name === 'a@pr' && !context.round) return { type: 'nothing' };
  return {
    type: 'admit',
    policy:
      context.policy ?? ('fixes' in context ? { review, cycles: 2, infraRetries: 1 } : { ...policy(kind), steps }),
  };
};
// Only a new actor is sent this, never a task that is pending after a retry.
const reversion =
  (more) =>
  ({ policy: known, halt: halted, step }) =>
    known || halted || step > 0
      ? { type: 'nothing' }
      : { type: 'revert', by: 'someone', why: '', work: { ...work, isRevert: true }, policy: policy('run'), ...more };

export const runPolicy = (baseMayFail, repos = []) => ({ baseMayFail, infraRetries: 1, repos });

const nothing = { type: 'nothing' };
/** Recovery corrects a task in any state of rest. One start for each is enough to walk. */
const ifNew = (event) => (context) =>
  context.step === 0 && !context.policy && !context.halt && !context.reason ? event(context) : nothing;

const syncing = (mayRepair) =>
  ifNew(({ name }) => {
    const base = { line: 'main', base: work, change: work, rewrites: [], title: 'Merge', words: '', undelivered: [] };
    const sync = { ...base, mayRepair, mustProbe: true, hasConflicts: true, guarded: [] };
    return name === '@sync' ? { type: 'sync', step: 100, policy: policy('run'), sync } : nothing;
  });

const followingUp = (source, more) =>
  ifNew(({ name }) => {
    const round = { key: 'a/pr9.4', url: 'url', head: 'tip', agent: 'first', on: tip, change: null, replies: [] };
    const asked = { ...round, findings: found(source), covers: ['comment-1'], ...more };
    const event = { type: 'followUp', step: 100, policy: { ...policy('agent'), allowEmpty: true }, round: asked };
    return name === 'a@pr' ? event : nothing;
  });

/** Two pieces of news may be due at once, and nothing follows that of the delivery. */
const news =
  (event) =>
  ({ due, told }) =>
    due.length > 1 || (due.at(-1) ?? told)?.event === 'delivered'
      ? nothing
      : { type: 'news', news: { event, key: event } };

/** For each event, its samples by name: a value, or a function of the machine's context and its effect's input. */
export const events = {
  ...Object.fromEntries(
    ['serve', 'rest', 'work', 'revised', 'reload', 'close'].map((type) => [type, { given: { type } }]),
  ),
  stop: { given: { ...halt('stop'), type: 'stop' } },
  fail: { given: { type: 'fail', error: 'it broke' } },
  rename: { landed: ifNew((context) => ({ type: 'rename', from: { ...context, commit: 'one' } })) },
  move: { given: ifNew(() => ({ type: 'move', policy: policy('run') })) },
  reconcile: {
    given: (context) =>
      'started' in context ? { type: 'reconcile' } : ifNew(() => ({ type: 'reconcile', commit: 'one' }))(context),
  },
  settle: { found: ifNew(() => ({ type: 'settle', commit: 'one', policy: policy('run') })) },
  renew: { given: ifNew(() => ({ type: 'renew' })) },
  sync: { repairable: syncing(true), plain: syncing(false) },
  followUp: {
    comment: followingUp('comment'),
    conflict: followingUp('conflict', { change: work }),
    tooMany: followingUp('comment', { earlier: 2 }),
  },
  news: { started: news('started'), delivered: news('delivered') },
  listed: { wanted: { type: 'listed', wanted: 'words' }, withdrawn: { type: 'listed', wanted: null } },
  signal: Object.fromEntries(
    ['pass', 'fail'].map((verdict) => [
      verdict,
      ({ due }) => ({ type: 'signal', by: 'someone', step: due[0].id, verdict }),
    ]),
  ),
  delivered: { given: { type: 'delivered', commit: 'tip' } },
  poll: { given: { type: 'poll' } },
  reposChanged: { given: { type: 'reposChanged' } },
  admit: {
    agent: admission('agent'),
    command: admission('run'),
  },
  claim: { given: (context) => ({ type: 'claim', by: 'someone', policy: context.policy ?? policy('run') }) },
  grew: { given: { type: 'grew' } },
  reopen: { given: { type: 'reopen' } },
  submit: { given: { type: 'submit', by: 'someone' } },
  revert: { alone: reversion({}), inCascade: reversion({ after: ['b'] }) },
  approve: { given: { type: 'approve', by: 'someone' } },
  reject: { curt: { type: 'reject', by: 'someone' }, explained: { type: 'reject', by: 'someone', note: 'Too slow.' } },
  granted: {
    all: (_, { workspace, seat, locks }) => ({
      type: 'granted',
      holds: { workspace: `${workspace}-1`, seat, locks: Array.isArray(locks) ? locks : ['db'] },
    }),
  },
  halt: { cancel: halt('cancel'), skip: halt('skip') },
  retry: { again: { type: 'retry', by: 'someone' }, recheck: { type: 'retry', by: 'someone', recheck: true } },
  waive: { first: ({ findings = [] }) => ({ type: 'waive', by: 'someone', finding: findings[0]?.id }) },
  steer: { given: { type: 'steer', by: 'someone', text: 'Go left.' } },
  revise: { same: ({ policy: now }) => ({ type: 'revise', policy: now ?? policy('agent') }) },
  answer: { given: { type: 'answer', by: 'someone', text: 'That one.' } },
  resume: {
    strict: { type: 'resume', policy: runPolicy(false) },
    lenient: { type: 'resume', policy: runPolicy(true) },
    wider: { type: 'resume', policy: runPolicy(false, [{ name: 'api', baseMayFail: false }]) },
  },
  placed: { onTip: { type: 'placed', place: { behind: null, onto: null, ahead: [] } } },
  outdated: { ahead: { type: 'outdated' } },
  turn: { first: { type: 'turn' } },
  judged: {
    clean: { type: 'judged', open: [] },
    same: { type: 'judged', open: found('check') },
    conflicted: { type: 'judged', open: found('conflict') },
    never: { type: 'judged', open: null },
  },
};
