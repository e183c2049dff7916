import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Plan } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';
import { agentSettings } from '../agents/repo-settings.js';
import { isWithin } from '../globs.js';
import type { RepoContext } from '../repo-context.js';
import { fine, type Observation, warning } from './observation.js';

const specs = /^(specs?|openspec|backlog|\.specify|\.kiro|\.taskmaster)\//;

function pathsNamedIn({ context, setup, verify, agents, steps = [], tasks }: Plan): string[] {
  const texts = [
    ...[...steps, ...tasks.flatMap((task) => task.steps ?? [])].flatMap(({ run, prompt }) => [run, prompt]),
    ...[context, ...setup, ...verify.map(({ run }) => run)],
    ...Object.values(agents).flatMap(({ command, wrap }) => [command, wrap]),
    ...tasks.flatMap((task) => [task.prompt, task.run, ...task.verify.map(({ run }) => run)]),
  ];
  const words = new Set(texts.flatMap((text) => text?.match(/[\p{L}\p{M}\p{N}_./-]+/gu) ?? []));
  return [...words]
    .filter((word) => word.length < 250)
    .map((word) => word.replace(/\.+$/, ''))
    .filter((word) => /[./]/.test(word))
    .map((word) => word.replace(/^\.\//, ''));
}

/** Warns of files that agents and checks need, and that are missing or outdated in a worktree. */
export async function observeUncommitted(ctx: RepoContext, worktree: string, commit: string): Promise<Observation[]> {
  const { git, plan, planFiles } = ctx;
  const { root } = git.repository;
  const [entries, added] = await Promise.all([
    git.fields(['status', '--porcelain', '-z', '--no-renames', '--ignored=matching', '--untracked-files=normal']),
    git.fields(['diff-tree', '-r', '-z', '--name-only', '--diff-filter=A', commit, 'HEAD', '--'], { allow: [128] }),
  ]);
  const differing = [...entries.map((entry) => entry.slice(3)), ...added];
  const known = differing.filter((path) => agentSettings.test(path) || specs.test(path));
  const [isDiffering, isKnown] = [isWithin(differing), isWithin(known)];
  const named = pathsNamedIn(plan).filter((path) => isDiffering(path) && !isKnown(path));
  const wanted = [...new Set([...known, ...named])].filter(
    (path) => !planFiles.includes(path) && existsSync(join(root, path)),
  );
  const modified = new Set(entries.filter((entry) => /^.?M/.test(entry)).map((entry) => entry.slice(3)));
  const absent = wanted.filter((path) => !existsSync(join(worktree, path)));
  const stale = wanted.filter((path) => modified.has(path) && !absent.includes(path));

  const observations: Observation[] = [];
  if (absent.length > 0) {
    const message = `A worktree lacks what is not committed on the base: ${listed(absent)}.`;
    observations.push(warning('files', message, 'Commit these, or name them under "copy" in the plan.'));
  }
  if (stale.length > 0)
    observations.push(
      warning('files', `A worktree lacks the uncommitted changes to ${listed(stale)}.`, 'Commit them.'),
    );
  return observations.length > 0 ? observations : [fine('files', 'No instructions or specs are left uncommitted.')];
}
