import type { InputOf, OutputOf, Setback } from '../../machines/effects.js';
import type { Work } from '../../machines/values.js';
import { inShell } from '../../plan/shell.js';
import { workAt, workRef } from '../git/commits.js';
import { isException, matcher } from '../globs.js';
import type { Job } from '../jobs/folder.js';
import { verdictOn } from '../jobs/report.js';
import { partOf } from '../names.js';
import type { Site } from '../repo-context.js';
import { checkOut, ownIndex } from './checkout.js';
import { saveAs } from './commit/capture.js';
import { prepare, runCommands } from './prepare.js';
import { locate, type Worktree, workspaceOf } from './record.js';
import { inside } from './register.js';

/** As one job, so that each command sees what those before it made. */
async function generateOnWorker(
  site: Site,
  worktree: Worktree,
  work: Work,
  key: string,
  commands: string[],
): Promise<Setback | undefined> {
  const job: Job = {
    key: `${key}1`,
    command: commands.map((command) => inShell('sh', command)).join(' && '),
    cwd: worktree.path,
    env: {},
    timeout: site.plan.timeout * commands.length,
    portable: { workspace: workspaceOf(worktree), work, install: 'base', bringsChanges: true },
  };
  const setback = verdictOn(job, site.jobs.folderOf(job.key), await site.jobs.run(job), 'the generator');
  // Its changes came as a commit. This makes them changes to the work again.
  const options = inside(site, worktree, { GIT_INDEX_FILE: ownIndex(site, worktree) });
  if (!setback) await site.git.text(['read-tree', '--reset', work.tree], options);
  return setback;
}

/** Runs the commands that make these `generated` files, and commits those files and nothing else. */
export async function regenerate(
  site: Site,
  { key, workspace, work, paths }: InputOf<'regenerate'>,
): Promise<OutputOf<'regenerate'>> {
  const made = await workAt(site.git, workRef(site, key));
  if (made) return { kind: 'made', work: made };

  // `setup` runs on the base. On the merge it would fail, for the very reason that its lockfile is out of date.
  const request = { key, workspace, work: { ...work, commit: work.base, tree: work.baseTree }, resume: true };
  const prepared = await (site.jobs.prepare?.(request) ?? prepare(site, request));
  if (prepared.kind !== 'ready') return prepared;

  const { worktree } = locate(site, workspace);
  const part = partOf(key, 'generate');
  if (!site.jobs.hasStarted(`${part}1`)) await checkOut(site, worktree, work.commit);
  const rules = Object.entries(site.plan.generated).filter(([pattern]) => !isException(pattern));
  const exceptions = Object.keys(site.plan.generated).filter(isException);
  const isWanted = (pattern: string) => paths.length === 0 || paths.some(matcher([pattern]));
  const commands = new Set(rules.filter(([pattern]) => isWanted(pattern)).map(([, command]) => command));
  const generate = site.jobs.isRemote && commands.size > 0 ? generateOnWorker : runCommands;
  const setback = await generate(site, worktree, work, part, [...commands], 'the generator');
  if (setback) return setback;

  const options = inside(site, worktree, { GIT_INDEX_FILE: ownIndex(site, worktree) });
  const isMade = matcher(rules.filter(([, command]) => commands.has(command)).map(([pattern]) => pattern));
  const isExcepted = matcher(exceptions.map((pattern) => pattern.slice(1)));
  const changed = await site.git.fields(['ls-files', '-z', '--modified', '--others', '--exclude-standard'], options);
  const input = changed
    .filter((path) => isMade(path) && !isExcepted(path))
    .map((path) => `${path}\0`)
    .join('');
  await site.git.text(['update-index', '--add', '--remove', '-z', '--stdin'], { ...options, input });
  return { kind: 'made', work: await saveAs(site, worktree, key, await site.git.text(['write-tree'], options), work) };
}
