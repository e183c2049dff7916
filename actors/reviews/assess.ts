import { createHash } from 'node:crypto';
import type { Assessment } from '../../machines/review/context.js';
import type { Work } from '../../machines/values.js';
import { diffLines } from '../checks/read-change.js';
import { readTip } from '../git/branch/refs.js';
import { workAt } from '../git/commits.js';
import { matcher } from '../globs.js';
import type { RepoContext } from '../repo-context.js';

const documentation = /\.(md|mdx|rst|txt|adoc)$|(^|\/)(docs?|LICEN[CS]E|CHANGELOG)(\/|$)/i;
const sensitive =
  /(^|[^a-z])(auth[nz]?|authenticat\w*|authori[sz]\w*|oauth|login|passwords?|secrets?|credentials?|sessions?|tokens?|crypto\w*|permissions?|security|payments?|billing|migrations?|deploy\w*|Dockerfile|terraform)([^a-z]|$)|\.github\/workflows\/|\.sql$/i;

/** Measures a change, and computes a patch id that survives a clean rebase. */
export async function assess({ git, plan }: RepoContext, { base, commit }: Work): Promise<Assessment> {
  const isGenerated = matcher(Object.keys(plan.generated));
  const stats = (await git.fields(['diff-tree', '-r', '-z', '--no-renames', '--numstat', base, commit]))
    .map((entry) => /^(\S+)\t(\S+)\t(.*)$/s.exec(entry) ?? [])
    .map(([, added, removed, path = '']) => ({ path, lines: (Number(added) || 0) + (Number(removed) || 0) }))
    .filter(({ path }) => !isGenerated(path));
  const code = stats.filter(({ path }) => !documentation.test(path));

  // One line of context says where a change is, without the line numbers that other tasks shift.
  const hash = createHash('sha256');
  for await (const line of diffLines(git, ['-U1', '--binary', '--no-renames', base, commit])) {
    if (!line.startsWith('index ')) hash.update(`${line.startsWith('@@') ? '@@' : line}\n`);
  }
  return {
    patch: hash.digest('hex').slice(0, 24),
    files: stats.length,
    lines: code.reduce((sum, { lines }) => sum + lines, 0),
    sensitive: code
      .map(({ path }) => path)
      .filter((path) => sensitive.test(path.replace(/([a-z])([A-Z])/g, '$1-$2')))
      .slice(0, 3),
  };
}

/** Returns everything from the first of these landed commits to the branch's tip, as one change. */
export async function spanOf(ctx: RepoContext, commits: string[]): Promise<Work | undefined> {
  const tip = await readTip(ctx);
  const first = await workAt(ctx.git, await ctx.git.text(['merge-base', '--octopus', tip.commit, ...commits]));
  return first && { ...tip, base: first.base, baseTree: first.baseTree };
}
