import type { Work } from '../../../machines/values.js';
import type { Check } from '../../../plan/plan.js';
import type { Git } from '../../git/git.js';
import { matcher } from '../../globs.js';
import type { Change } from '../change.js';
import { type Edit, reachIn } from './find-edits.js';
import { testRunner } from './kinds.js';

const ofSlowSuites = /(^|[/._-])(e2e|integration|acceptance|system|smoke|slow|cypress|playwright)([/._-]|$)/i;

/** Checks `at: end` are slow, so they are run for a task only if it may have edited what they are made of. */
export async function touchesEndChecks(git: Git, work: Work, change: Change, checks: Check[], all: Edit[]) {
  const edits = all.filter(
    ({ status, kind, undo }) => undo && kind !== 'workflow' && (status !== 'added' || kind !== 'test'),
  );
  if (edits.length === 0 || !checks.some(({ at }) => at)) return false;
  const reachOf = (some: Check[]) =>
    reachIn(
      git,
      work,
      change,
      some.map(({ run }) => ({ text: run, folders: ['.'] })),
    );
  const [atEnd, others] = await Promise.all([
    reachOf(checks.filter(({ at }) => at)),
    reachOf(checks.filter(({ at }) => !at)),
  ]);
  const isNamed = matcher(
    [...atEnd.scripts, ...atEnd.settings, ...atEnd.tests].filter((path) => !path.startsWith('!')),
  );
  const othersTest = others.tests.length > 0 || [...others.commands].some((command) => testRunner.test(` ${command}`));
  return !othersTest || edits.some(({ path }) => isNamed(path) || ofSlowSuites.test(path));
}
