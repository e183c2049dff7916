import type { Work } from '../../machines/values.js';
import { readBlobs } from '../git/commits.js';
import type { Git } from '../git/git.js';
import type { Change, ChangedFile } from './change.js';

/** Larger than any test or manifest that a person wrote. */
const largestText = 8 * 1024 * 1024;

/** Inspection and comparison ask about the same commit, one after the other. */
const recent = new WeakMap<Git, Map<string, string[]>>();

async function rawDiff(git: Git, base: string, commit: string): Promise<string[]> {
  const known = recent.get(git) ?? new Map<string, string[]>();
  const name = `${base} ${commit}`;
  const fields =
    known.get(name) ?? (await git.fields(['diff-tree', '-r', '-z', '--no-renames', '--raw', base, commit]));
  recent.set(git, new Map([...known.set(name, fields)].slice(-8)));
  return fields;
}

export async function readChange(git: Git, { base, commit }: Pick<Work, 'base' | 'commit'>): Promise<Change> {
  const fields = await rawDiff(git, base, commit);
  const files: ChangedFile[] = [];
  const blobs = { before: new Map<string, string>(), after: new Map<string, string>() };
  for (let index = 0; index < fields.length; index += 2) {
    const [oldMode = '', newMode = '', before = '', after = '', letter] = (fields[index] ?? '').slice(1).split(' ');
    const path = fields[index + 1] ?? '';
    files.push({
      path,
      status: letter === 'A' ? 'added' : letter === 'D' ? 'deleted' : 'modified',
      before: letter === 'A' ? undefined : { mode: oldMode, blob: before },
      after: letter === 'D' ? undefined : { mode: newMode, blob: after },
    });
    if (oldMode.startsWith('10')) blobs.before.set(path, before);
    if (newMode.startsWith('10')) blobs.after.set(path, after);
  }

  async function read(side: 'before' | 'after', paths: string[]) {
    const wanted = paths.filter((path) => blobs[side].has(path));
    const found = await readBlobs(git, wanted, (path) => blobs[side].get(path));
    return new Map([...found].map(([path, bytes]) => [path, bytes.toString('utf8', 0, largestText)]));
  }
  return { files, read };
}

export interface AddedLine {
  file: string;
  line: number;
  text: string;
  /** Stands for a whole file that has no lines. */
  isBinary?: boolean;
}

/** Runs outside any checkout, so that no .gitattributes can hide a file's lines by declaring it binary. */
export function diffLines(git: Git, args: string[]): AsyncIterable<string> {
  const { commonDir } = git.repository;
  return git.lines(['diff-tree', '-r', '-p', ...args], { cwd: commonDir, env: { GIT_DIR: commonDir } });
}

const unquoted = (path: string) =>
  path.replace(/\t$/, '').replace(/^"(.*)"$/, (_, inner) => inner.replace(/\\(["\\])/g, '$1'));

/** The lines that a commit adds. A file that only moved adds none. */
export async function* addedLines(git: Git, { base, commit }: Pick<Work, 'base' | 'commit'>): AsyncIterable<AddedLine> {
  let file = '';
  let line: number | undefined;
  for await (const text of diffLines(git, ['-M', '-U0', '--no-prefix', base, commit])) {
    if (text.startsWith('diff --git ')) line = undefined;
    else if (text.startsWith('@@ ')) line = Number(/\+(\d+)/.exec(text)?.[1]);
    else if (line === undefined && text.startsWith('+++ ')) file = unquoted(text.slice(4));
    else if (line === undefined && text.startsWith('Binary files '))
      yield { file: unquoted(/ and (.*) differ$/.exec(text)?.[1] ?? ''), line: 1, text: '', isBinary: true };
    else if (line !== undefined && text.startsWith('+')) yield { file, line: line++, text: text.slice(1) };
  }
}
