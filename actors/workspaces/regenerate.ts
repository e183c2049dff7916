import type { InputOf, OutputOf } from '../../machines/effects.js';
import { workAt, workRef } from '../git/commits.js';
import { matcher } from '../globs.js';
import { partOf } from '../names.js';
import type { Site } from '../site.js';
import { saveAs } from './capture.js';
import { checkOut, ownIndex } from './checkout.js';
import { prepare, runCommands } from './prepare.js';
import { locate } from './record.js';
import { inside } from './register.js';

/** Runs the commands that make these `generated` files, and commits those files and nothing else. */
export async function regenerate(
  site: Site,
  { key, workspace, work, paths }: InputOf<'regenerate'>,
): Promise<OutputOf<'regenerate'>> {
  const made = await workAt(site.git, workRef(site, key));
  if (made) return { kind: 'made', work: made };

  // `setup` runs on the base. On the merge it would fail, for the very reason that its lockfile is out of date.
  const prepared = await prepare(site, {
    key,
    workspace,
    work: { ...work, commit: work.base, tree: work.baseTree },
    resume: true,
  });
  if (prepared.kind !== 'ready') return prepared;

  const { worktree } = locate(site, workspace);
  const part = partOf(key, 'generate');
  if (!site.jobs.hasStarted(`${part}1`)) await checkOut(site, worktree, work.commit);
  const rules = Object.entries(site.plan.generated);
  const commands = new Set(rules.filter(([pattern]) => paths.some(matcher([pattern]))).map(([, command]) => command));
  const setback = await runCommands(site, worktree, work, part, [...commands], 'the generator');
  if (setback) return setback;

  const options = inside(site, worktree, { GIT_INDEX_FILE: ownIndex(site, worktree) });
  const isMade = matcher(rules.filter(([, command]) => commands.has(command)).map(([pattern]) => pattern));
  const changed = await site.git.fields(['ls-files', '-z', '--modified', '--others', '--exclude-standard'], options);
  const input = changed
    .filter(isMade)
    .map((path) => `${path}\0`)
    .join('');
  await site.git.text(['update-index', '--add', '--remove', '-z', '--stdin'], { ...options, input });
  return { kind: 'made', work: await saveAs(site, worktree, key, await site.git.text(['write-tree'], options), work) };
}
