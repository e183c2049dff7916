import type { Work } from '../../machines/values.js';
import type { Task } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';
import type { Git } from '../git/git.js';
import { matcher, matchersOf } from '../globs.js';
import { digest } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import { maskAll } from '../secrets/mask.js';
import { leakFinder, objectionsToLeaks } from '../secrets/scan.js';
import type { Change, Objection } from './change.js';
import { findNewDependencies } from './dependencies.js';
import { type AddedLine, addedLines } from './read-change.js';

/** Enforces `requires` and `forbids`. */
export async function findWrongFiles(git: Git, { requires, forbids }: Task, work: Work): Promise<Objection[]> {
  if (requires.length + forbids.length === 0) return [];
  const paths = await git.fields(['ls-tree', '-r', '-z', '--name-only', work.tree]);
  return [
    ...matchersOf(requires)
      .filter(({ covers }) => !paths.some(covers))
      .map(({ pattern: file }) => ({ title: `${file} is required, and is missing`, file })),
    ...paths.filter(matcher(forbids)).map((file) => ({ title: `${file} is forbidden, and is there`, file })),
  ];
}

export async function findExcessDependencies({ maxNewDependencies: most }: Task, change: Change): Promise<Objection[]> {
  const added = most === undefined ? [] : await findNewDependencies(change);
  if (added.length <= (most ?? 0)) return [];
  const title = `new dependencies: ${listed(added)} (${added.length}, and the most allowed is ${most})`;
  return [{ title, extent: added.join() }];
}

/** The evidence shows only the first lines. The extent is a digest of them all. */
function withLine({ evidence = '', extent, ...objection }: Objection, text: string): Objection {
  const shown = evidence.length > 1000 ? evidence : [evidence || [], text.slice(0, 300)].flat().join('\n');
  return { ...objection, evidence: shown, extent: digest([extent, text.trim()]) };
}

/** Finds `forbidPatterns`, conflict markers and secrets in one pass over the added lines. Reports each once per file. */
export async function findWrongLines(
  ctx: RepoContext,
  task: Task,
  work: Work,
): Promise<Record<'forbidden' | 'markers' | 'secrets', Objection[]>> {
  const patterns = task.forbidPatterns.map((source) => new RegExp(source));
  const forbidden = new Map<string, Objection>();
  const markers = new Map<string, Objection>();
  let opened: AddedLine | undefined;
  const leaks = await leakFinder(ctx, work);

  for await (const added of addedLines(ctx.git, work)) {
    await leaks.take(added);
    if (added.isBinary) continue;
    const { file, text } = added;
    for (const pattern of patterns.filter((each) => each.test(text))) {
      const title = `a line added to ${file} matches the forbidden pattern ${pattern.source}`;
      forbidden.set(title, withLine(forbidden.get(title) ?? { title, file, line: added.line }, text));
    }
    if (/^<{7,} /.test(text)) opened = added;
    const closes = /^>{7,} /.test(text) && opened?.file === file;
    // ashore's own markers name commits, so even an unpaired one is recognised, at any `conflict-marker-size`.
    if (markers.has(file) || !(closes || /^([<>|])\1{2,} [0-9a-f]{40}/.test(text))) continue;
    markers.set(file, {
      title: `${file} still has conflict markers`,
      file,
      line: added.line,
      evidence: text.slice(0, 300),
    });
  }
  const found = await leaks.found();
  const quoting = maskAll({ forbidden: [...forbidden.values()], markers: [...markers.values()] }, found);
  return { ...quoting, secrets: objectionsToLeaks(found) };
}
