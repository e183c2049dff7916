import { basename, dirname } from 'node:path/posix';
import type { Work } from '../../../machines/values.js';
import { absentAt, readBlobs } from '../../git/commits.js';
import type { Git } from '../../git/git.js';
import type { Replacement } from '../../git/trees.js';
import { isWithin, matcher } from '../../globs.js';
import { installInput } from '../../workspaces/dependencies/installed.js';
import { addedPaths, type Change, type ChangedFile, readBothSides } from '../change.js';
import { isFixture, isThirdParty, type Kind, kindByName, runsOthers } from './kinds.js';
import { makefiles, type Reach, reachOf, type Source } from './reach.js';
import { sharedFileAt } from './shared-files.js';
import { findStandIns } from './stand-ins.js';

/** A changed file that the checks are made of, wholly or in part. */
export interface Edit extends ChangedFile {
  kind: Kind;
  /** Puts the work's file back as it is on the base. Absent if the file stays, since nothing on the base can use it. */
  undo?: Replacement;
  /** Applies the edit alone to the base. */
  redo: Replacement;
}

/** Follows the commands as they are on the base. A script that the change adds is followed as the change has it. */
export function reachIn(
  git: Git,
  { base, commit }: Work,
  change: Change,
  roots: Source[],
  prompt?: string,
): Promise<Reach> {
  const added = new Set(addedPaths(change.files));
  const read = async (paths: string[]) => {
    const blobs = await readBlobs(git, paths, (path) => `${added.has(path) ? commit : base}:${path}`);
    return new Map([...blobs].map(([path, bytes]) => [path, bytes.toString('utf8', 0, 1 << 20)]));
  };
  return reachOf(
    roots,
    change.files.map(({ path }) => path),
    read,
    prompt,
  );
}

export const wholeEdit = (file: ChangedFile, kind: Kind): Edit => ({
  ...file,
  kind,
  undo: { path: file.path, entry: file.before },
  redo: { path: file.path, entry: file.after },
});

/** The edits to the parts of these files that `partOf` names. */
export async function partialEdits(
  change: Change,
  partOf: (path: string) => ReturnType<typeof sharedFileAt>,
  files: ChangedFile[],
): Promise<Edit[]> {
  const [before, after] = await readBothSides(change, files);
  return files.flatMap((file) => {
    const { path } = file;
    const [part, was, is] = [partOf(path), before.get(path) ?? '', after.get(path)];
    if (!part || is === undefined) return [];
    const undone = part.splice(is, was);
    if (undone === is) return [];
    const as = (text: string) => ({ path, entry: { mode: file.after?.mode ?? '100644', text } });
    return { ...file, kind: part.kind, undo: as(undone), redo: as(part.splice(was, is)) };
  });
}

/** An added file stays if taking it away could only break something that the change also adds. */
async function withNewFilesKept(git: Git, base: string, edits: Edit[], files: ChangedFile[]): Promise<Edit[]> {
  const folders = [...new Set(addedPaths(edits).map((path) => dirname(path)))].filter((each) => !/^\.$|\n/.test(each));
  const isNewFolder = await absentAt(git, base, folders);
  const manifests = files.filter(({ path, status }) => status === 'added' && basename(path) === 'package.json');
  const isInNewPackage = isWithin(
    manifests.flatMap(({ path }) => (isNewFolder.has(dirname(path)) && !kindByName(path) ? dirname(path) : [])),
  );
  const stays = ({ path, kind }: Edit) => {
    // pytest loads these wherever it finds them, and make prefers one name to another.
    if (basename(path) === 'conftest.py' || makefiles.slice(0, -1).includes(basename(path))) return false;
    // Outside the tests, as in Django, the product may load a fixture.
    if (/^(?!.*(test|spec))(.*\/)?fixtures\//.test(path)) return true;
    if (basename(path) === 'go.mod') return isNewFolder.has(dirname(path));
    if (kind === 'script') return basename(path) !== 'package.json' || isNewFolder.has(dirname(path));
    return (
      isInNewPackage(path) ||
      (kind === 'setting' && !path.endsWith('.py') && isNewFolder.has(dirname(path)) && !/^\.\w+\//.test(path))
    );
  };
  return edits.map((edit) => (edit.status === 'added' && stays(edit) ? { ...edit, undo: undefined } : edit));
}

/** Finds the change's edits to what these commands and hooks are made of, and to any test, setting or CI workflow. */
export async function findEdits(
  git: Git,
  work: Work,
  change: Change,
  roots: Source[],
  { hooks = [], prompt }: { hooks?: string[]; prompt?: string } = {},
): Promise<Edit[]> {
  const files = change.files.filter(
    ({ path, before, after }) => !isThirdParty(path) && (after ?? before)?.mode !== '160000',
  );
  const reach = await reachIn(git, work, change, roots, prompt);
  const isNamedTest = matcher([...new Set(reach.tests)].filter((path) => !path.startsWith('!')));
  const partOf = (path: string) => sharedFileAt(path, reach);
  // A deleted manifest took its dependencies with it, and what a source file holds comes and goes with the file.
  const isShared = (path: string, status: ChangedFile['status']) => {
    const part = partOf(path);
    return part !== undefined && (status === 'modified' || (status === 'added' && !part.isInSource));
  };

  function kindOf({ path, status }: ChangedFile): Kind | undefined {
    if (hooks.includes(path)) return 'setting';
    if (isFixture(path)) return 'test';
    // A module of its own takes a folder's tests out of `go test ./...`.
    if (status === 'added' && path.endsWith('/go.mod')) return 'setting';
    if (installInput.test(path)) return undefined;
    const byName = kindByName(path);
    if (byName === 'setting' || (reach.settings.has(path) && !isShared(path, 'added'))) return 'setting';
    if (reach.scripts.has(path)) return byName === 'test' && !runsOthers(path) ? 'test' : 'script';
    return byName ?? (isNamedTest(path) ? 'test' : undefined);
  }
  const unknown = files.filter((file) => !kindOf(file));
  const standIns = await findStandIns(git, work.base, change, unknown);
  const whole = files.flatMap((file) => {
    const kind = kindOf(file) ?? standIns.get(file.path);
    return kind ? wholeEdit(file, kind) : [];
  });
  const shared = unknown.filter(({ path, status }) => !standIns.has(path) && isShared(path, status));
  const edits = [...whole, ...(await partialEdits(change, partOf, shared))].sort((a, b) => (a.path < b.path ? -1 : 1));
  return withNewFilesKept(git, work.base, edits, files);
}
