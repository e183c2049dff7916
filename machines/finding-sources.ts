import type { Source } from './finding.js';
import type { Reason } from './values.js';

// The inspector's page reads this, so the file imports no schema.

/** Each source of findings: the reason that it blocks a task for, and whether a person may overrule it. */
export const sources = {
  executor: { reason: 'executor-failed', waivable: false },
  timeout: { reason: 'timeout', waivable: false },
  stalled: { reason: 'stalled', waivable: false },
  empty: { reason: 'no-changes', waivable: false },
  scope: { reason: 'out-of-scope', waivable: true },
  nested: { reason: 'out-of-scope', waivable: true },
  tests: { reason: 'tests-weakened', waivable: true },
  rule: { reason: 'verify-failed', waivable: true },
  markers: { reason: 'conflict', waivable: true },
  conflict: { reason: 'conflict', waivable: false },
  check: { reason: 'verify-failed', waivable: false },
  review: { reason: 'review-failed', waivable: true },
  rejection: { reason: 'rejected', waivable: true },
  regression: { reason: 'regression', waivable: false },
  edit: { reason: 'tests-changed', waivable: true },
  dropped: { reason: 'conflict', waivable: true },
  secret: { reason: 'secret', waivable: true },
  stray: { reason: 'stray-files', waivable: true },
  hook: { reason: 'verify-failed', waivable: true },
  comment: { reason: 'review-failed', waivable: false },
  ci: { reason: 'verify-failed', waivable: false },
  step: { reason: 'step-failed', waivable: true },
} as const satisfies Record<Source, { reason: Reason['kind']; waivable: boolean }>;
