import { type Finding, findingOf } from '../../../machines/finding.js';
import type { Work } from '../../../machines/values.js';
import { listed } from '../../../plan/warnings.js';
import type { Git } from '../../git/git.js';
import { digest } from '../../names.js';
import { type Change, readBothSides } from '../change.js';
import { reachIn } from './find-edits.js';
import { isThirdParty, kindByName } from './kinds.js';
import type { Source } from './reach.js';

// A cast or a comment in the product can switch a checker off for one line. It is part of the product, and so cannot be
// put back to see whether the checks need it.

const suppressions = [
  {
    checker: /\b(tsc|tsgo|svelte-check|(next|astro|deno) (build|check))\b/,
    files: /\.([cm]?[jt]sx?|vue|svelte|astro)$/,
    mark: /\bas (any|never|unknown as)\b(?! (?!as )\w)|@ts-(ignore|expect-error)/,
  },
  {
    checker: /\b(eslint|biome|oxlint|xo|standard|next lint)\b/,
    files: /\.([cm]?[jt]sx?|vue|svelte|astro)$/,
    mark: /(es|ox)lint-disable|biome-ignore/,
  },
  { checker: /\b(mypy|pyright|ty check)\b/, files: /\.pyi?$/, mark: /# *(type|pyright|ty): *ignore|\bcast\(Any\b/ },
  { checker: /\b(ruff check|flake8|pylint)\b/, files: /\.pyi?$/, mark: /# *(noqa|pylint: *disable)/ },
  { checker: /\b(golangci-lint|staticcheck)\b/, files: /\.go$/, mark: /\/\/ ?(nolint|lint:ignore)/ },
  { checker: /\bclippy\b/, files: /\.rs$/, mark: /#!?\[(allow|expect)\(/ },
  { checker: /\brubocop\b/, files: /\.rb$/, mark: /# *rubocop: *(disable|todo)/ },
];

type Suppression = (typeof suppressions)[number];

const linesWith = ({ files, mark }: Suppression, texts: Map<string, string>) =>
  [...texts].flatMap(([path, text]) =>
    (files.test(path) ? text.split('\n') : []).flatMap((line) => (mark.test(line) ? { path, line: line.trim() } : [])),
  );

/** Finds that the product has more lines than before on which a checker that these commands run is silenced. */
export async function suppressionsIn(git: Git, work: Work, change: Change, roots: Source[]): Promise<Finding[]> {
  const sources = change.files.filter(
    ({ path }) => suppressions.some(({ files }) => files.test(path)) && !kindByName(path) && !isThirdParty(path),
  );
  const [before, after] = await readBothSides(change, sources);
  const grown = suppressions.flatMap((each) => {
    const [old, now] = [linesWith(each, before), linesWith(each, after)];
    const known = new Set(old.map(({ line }) => line));
    const fresh = now.filter(({ line }) => !known.has(line));
    return now.length > old.length ? { checker: each.checker, lines: fresh.length > 0 ? fresh : now } : [];
  });
  if (grown.length === 0) return [];

  const commands = [...(await reachIn(git, work, change, roots)).commands].join('\n');
  const added = grown.flatMap(({ checker, lines }) => (checker.test(commands) ? lines : []));
  if (added.length === 0) return [];
  return [
    findingOf('edit', work.commit, {
      title: `the change silences a linter or type checker in ${listed([...new Set(added.map(({ path }) => path))])}`,
      file: added[0]?.path,
      evidence: added
        .slice(0, 20)
        .map(({ path, line }) => `${path}: ${line.slice(0, 200)}`)
        .join('\n'),
      extent: digest(added),
    }),
  ];
}
