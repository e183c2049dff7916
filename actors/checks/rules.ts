import type { Work } from '../../machines/values.js';
import type { Task } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';
import type { Git } from '../git/git.js';
import { matcher } from '../globs.js';
import type { Change, Objection } from './change.js';
import { findNewDependencies } from './dependencies.js';
import { type AddedLine, addedLines } from './read-change.js';

/** `requires` and `forbids`. */
export async function findWrongFiles(git: Git, { requires, forbids }: Task, work: Work): Promise<Objection[]> {
  if (requires.length + forbids.length === 0) return [];
  const paths = await git.fields(['ls-tree', '-r', '-z', '--name-only', work.tree]);
  return [
    ...requires
      .filter((pattern) => !paths.some(matcher([pattern])))
      .map((file) => ({ title: `${file} is required, and is missing`, file })),
    ...paths.filter(matcher(forbids)).map((file) => ({ title: `${file} is forbidden, and is there`, file })),
  ];
}

export async function findExcessDependencies({ maxNewDependencies: most }: Task, change: Change): Promise<Objection[]> {
  const added = most === undefined ? [] : await findNewDependencies(change);
  if (added.length <= (most ?? 0)) return [];
  return [{ title: `new dependencies: ${listed(added)} (${added.length}, and the most allowed is ${most})` }];
}

/** `forbidPatterns`, and conflict markers, in one pass over the added lines. Each is reported once a file. */
export async function findWrongLines(
  git: Git,
  task: Task,
  work: Work,
): Promise<Record<'forbidden' | 'markers', Objection[]>> {
  const patterns = task.forbidPatterns.map((source) => new RegExp(source));
  const forbidden = new Map<string, Objection>();
  const markers = new Map<string, Objection>();
  let opened: AddedLine | undefined;
  const note = (found: Map<string, Objection>, title: string, { file, line, text }: AddedLine) => {
    if (!found.has(title)) found.set(title, { title, file, line, evidence: text.slice(0, 300) });
  };

  for await (const added of addedLines(git, work)) {
    const { file, text } = added;
    for (const pattern of patterns.filter((each) => each.test(text))) {
      note(forbidden, `a line added to ${file} matches the forbidden pattern ${pattern.source}`, added);
    }
    if (/^<{7,} /.test(text)) opened = added;
    const closes = /^>{7,} /.test(text) && opened?.file === file;
    // The markers of our own merges name commits, so even half a pair of them is known for what it is, at any
    // `conflict-marker-size`.
    if (closes || /^([<>|])\1{2,} [0-9a-f]{40}/.test(text)) note(markers, `${file} still has conflict markers`, added);
  }
  return { forbidden: [...forbidden.values()], markers: [...markers.values()] };
}
