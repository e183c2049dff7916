const obstructed = { kind: 'obstructed', message: 'the remote is away', remedy: 'wait' };

/** What the remote may answer a delivery. */
export function deliveryResults(tip, work, findings) {
  const pull = {
    number: 1,
    url: 'url',
    state: 'open',
    head: work.commit,
    mergeCommit: null,
    checks: 'passed',
    readiness: '',
  };
  const seen = (more, about) => ({
    kind: 'seen',
    survey: {
      baseName: 'origin/main',
      base: tip,
      head: work.commit,
      pull: { ...pull, ...about },
      merge: null,
      isAuto: true,
      ...more,
    },
  });
  const answerer = { agent: 'first', rounds: 1, probesBase: true };
  /** What a round has dealt with is no longer open. */
  const reviewed =
    ({ open = [], objectors = [], ...more }, about) =>
    ({ answered = [] }) => {
      const feedback = { open: open.filter((id) => !answered.includes(id)), objectors, isChecking: false };
      return seen({ answerer, feedback, ...more }, about);
    };
  const mended = { ...work, commit: 'mended', tree: 'mended tree' };
  const answered =
    (made) =>
    ({ on, trouble }) => {
      const covers = [trouble?.id ?? [], on.feedback?.open ?? []].flat();
      return { kind: 'answered', answer: { key: 'answer', covers, words: [], work: made }, wasGranted: false };
    };
  return {
    survey: {
      none: seen({ head: null, pull: null }),
      inReview: seen({ isAuto: false }),
      ready: seen(),
      pushedTo: seen({ head: 'theirs' }),
      pending: seen({}, { checks: 'pending' }),
      failing: seen({}, { checks: 'failed' }),
      closed: seen({}, { state: 'closed' }),
      mergedElsewhere: seen({}, { state: 'merged' }),
      merged: seen({ merge: { commit: 'merge', tree: work.tree } }, { state: 'merged' }),
      obstructed,
      'reviewed.none': seen({ head: null, pull: null, answerer }),
      'reviewed.quiet': reviewed({}),
      'reviewed.comment': reviewed({ open: ['comment-1'] }),
      'reviewed.pushedTo': reviewed({ open: ['comment-1'], head: 'theirs', parting: tip }),
      'reviewed.objection': reviewed({ objectors: ['someone'] }),
      'reviewed.behind': reviewed({ open: ['comment-1'], isBehind: true }),
    },
    propose: {
      asLanded: { kind: 'built', work, isLanded: true },
      other: { kind: 'built', work: { ...work, commit: 'theirs', tree: 'their tree' }, isLanded: false },
      'reviewed.asAnswered': ({ answer }) => ({ kind: 'built', work: answer ? mended : work, isLanded: false }),
      'reviewed.conflicted': { ...obstructed, trouble: { id: 'conflict-1', on: tip, change: work, findings } },
      contained: { kind: 'contained' },
      obstructed,
    },
    publish: {
      published: { kind: 'published', url: 'url', at: 1 },
      arrived: ({ whole }) => (whole ? { kind: 'arrived' } : obstructed),
      moved: { kind: 'moved' },
      obstructed,
    },
    mergePull: { agreed: { kind: 'agreed' }, moved: { kind: 'moved' }, obstructed },
    attend: {
      postponed: { kind: 'postponed' },
      working: { kind: 'working' },
      stuck: { kind: 'stuck', call: { key: 'call', message: 'it is blocked', remedy: 'retry', isQuestion: false } },
      inWords: answered(null),
      changed: answered({ ...mended, by: 'a@pr/105', over: work.commit }),
      unchecked: answered({ ...mended, by: null, over: work.commit }),
      dropped: { kind: 'dropped', covers: [] },
      obstructed,
    },
    reply: { posted: { kind: 'posted' }, obstructed },
    retire: { retired: { kind: 'retired' }, obstructed },
    withdraw: { closed: undefined },
    awaitNews: { heard: undefined },
  };
}
