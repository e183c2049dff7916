import { basename, dirname } from 'node:path/posix';
import type { Git } from '../../git/git.js';
import type { Change, ChangedFile } from '../change.js';
import { isToolPlace, type Kind, kindByName } from './kinds.js';

// Files that look like any other, and that only their use shows to be part of the checks.

const isEmptyBlob = (blob: string) => /^(e69de29bb2d1|473a0f4c3be8)/.test(blob);
const isBenchmark = (path: string) => /(^|[/._-])bench(marks?)?[/._-]/.test(path);
const mostSought = 200;

/** New files that a runner may load in place of one that the change edits: its old text, or its compiled twin. */
function shadowsAmong(files: ChangedFile[]): string[] {
  const modified = files.filter(({ status }) => status === 'modified');
  const oldTexts = new Set(
    modified.flatMap(({ before, after }) =>
      before && before.blob !== after?.blob && !isEmptyBlob(before.blob) ? before.blob : [],
    ),
  );
  const stems = new Set(modified.flatMap(({ path }) => /^(.*)\.[cm]?tsx?$/.exec(path)?.[1] ?? []));
  const isShadow = ({ path, after }: ChangedFile) =>
    oldTexts.has(after?.blob ?? '') || stems.has(/^(.*)\.[cm]?jsx?$/.exec(path)?.[1] ?? '');
  return files.flatMap((file) => (file.status === 'added' && isShadow(file) ? file.path : []));
}

/** Data beside the project's scripts, and internal Go packages, that the base's tests use and its product does not. */
async function usedOnlyByTests(git: Git, base: string, files: ChangedFile[]): Promise<string[]> {
  const mentionOf = (path: string) => {
    if (isToolPlace(path) && /\.(jsonl?|txt|csv|ya?ml|xml)$/.test(path)) return basename(path).replace(/\.json$/, '');
    return /(^|\/)internal\/.*\/.*\.go$/.test(path) ? `/${dirname(path)}"` : undefined;
  };
  const sought = files.flatMap(({ path, status }) => {
    const mention = status === 'added' || path.includes('\n') ? undefined : mentionOf(path);
    return mention ? { path, mention } : [];
  });
  if (sought.length === 0) return [];
  const input = [...new Set(sought.map(({ mention }) => `${mention}\n`))].slice(0, mostSought).join('');
  const found = await git.text(['grep', '-z', '-F', '-I', '-o', '--no-color', '-f', '-', base, '--', ':!*.md'], {
    input,
    allow: [1],
  });
  const uses = found.split('\n').map((line) => line.slice(base.length + 1).split('\0'));
  return sought.flatMap(({ path, mention }) => {
    const users = uses.flatMap(([file = '', text]) =>
      text === mention && dirname(file) !== dirname(path) && !isBenchmark(file) ? file : [],
    );
    return users.length > 0 && users.every((file) => kindByName(file) === 'test') ? path : [];
  });
}

/** A declaration file that exports nothing changes what the type checker believes of other code. */
async function globalTypesAmong(change: Change, files: ChangedFile[]): Promise<string[]> {
  const paths = files.flatMap(({ path, status }) => (status !== 'deleted' && /\.d\.[cm]?ts$/.test(path) ? path : []));
  const texts = await change.read('after', paths);
  return [...texts].flatMap(([path, text]) =>
    /^declare global\b/m.test(text) || !/^(export|import)\b/m.test(text) ? path : [],
  );
}

export async function findStandIns(
  git: Git,
  base: string,
  change: Change,
  files: ChangedFile[],
): Promise<Map<string, Kind>> {
  const [helpers, types] = await Promise.all([usedOnlyByTests(git, base, files), globalTypesAmong(change, files)]);
  return new Map<string, Kind>([
    ...helpers.map((path) => [path, 'test'] as const),
    ...[...shadowsAmong(files), ...types].map((path) => [path, 'stand-in'] as const),
  ]);
}
