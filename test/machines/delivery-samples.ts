const obstructed = { kind: 'obstructed', message: 'the remote is away', remedy: 'wait' };

/** What the remote may answer a delivery. */
export function deliveryResults(tip, work) {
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
    },
    propose: {
      asLanded: { kind: 'built', work, isLanded: true },
      other: { kind: 'built', work: { ...work, commit: 'theirs', tree: 'their tree' }, isLanded: false },
      contained: { kind: 'contained' },
      obstructed,
    },
    publish: {
      published: { kind: 'published', url: 'url', at: 1 },
      arrived: ({ whole }) => (whole ? { kind: 'arrived' } : obstructed),
      moved: ({ whole }) => (whole ? { kind: 'moved' } : obstructed),
      obstructed,
    },
    mergePull: { agreed: { kind: 'agreed' }, moved: { kind: 'moved' }, obstructed },
    withdraw: { closed: undefined },
    awaitNews: { heard: undefined },
  };
}
