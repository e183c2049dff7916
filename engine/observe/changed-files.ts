import { parsePatch, type StructuredPatchHunk } from 'diff';
import { kindByName } from '../../actors/checks/edits/kinds.js';
import type { CheckEdits } from '../../machines/comparison.js';

export interface ChangedFile {
  path: string;
  /** Its name before a rename. */
  from?: string;
  status: 'added' | 'deleted' | 'renamed' | 'modified';
  added: number;
  removed: number;
  isBinary: boolean;
  /** Its mode before and after, unless it is a plain file throughout. */
  modes?: { from?: string; to?: string };
  /** The change edits what judges it: a test that was there, or the scripts and settings of checks, hooks or CI. */
  isCheck: boolean;
  hunks: StructuredPatchHunk[];
}

const nameIn = (header = '/dev/null') => (header === '/dev/null' ? undefined : header.slice('a/'.length));

/** The files of a task's diff. `edits` are the edits to its checks that the gates have found. */
export function changedFilesIn(diff: string, edits: CheckEdits | undefined): ChangedFile[] {
  const listed = new Set(edits?.listed.map(({ file }) => file));
  return parsePatch(diff).flatMap((patch): ChangedFile[] => {
    const { hunks, isCreate, isDelete, isRename, isBinary = false, oldMode, newMode } = patch;
    const [before, after] = [nameIn(patch.oldFileName), nameIn(patch.newFileName)];
    const path = after ?? before;
    if (path === undefined) return [];
    const count = (sign: string) =>
      hunks.reduce((sum, { lines }) => sum + lines.filter((line) => line[0] === sign).length, 0);
    // Work that an earlier gate stopped has no `edits` yet, so the names count too.
    const isCheck = [path, before ?? path].some((name) => {
      const kind = kindByName(name);
      return listed.has(name) || (kind !== undefined && !(kind === 'test' && isCreate));
    });
    return [
      {
        ...{ path, hunks, isBinary, isCheck, added: count('+'), removed: count('-') },
        from: isRename ? before : undefined,
        status: isCreate ? 'added' : isDelete ? 'deleted' : isRename ? 'renamed' : 'modified',
        modes: [oldMode, newMode].some((mode) => mode && mode !== '100644')
          ? { from: oldMode, to: newMode }
          : undefined,
      },
    ];
  });
}
