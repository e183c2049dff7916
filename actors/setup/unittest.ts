import { basename, dirname } from 'node:path/posix';
import { shellWord } from '../../plan/shell.js';

export interface Sources {
  has(path: string): boolean;
  /** Returns '' for a missing file. */
  read(path: string): string;
}

const testCase = /^class \w+\([^)]*TestCase\b/m;
const testMethod = /^[ \t]+(async )?def test/m;
const onlyForPytest = /^(async )?def test|^class Test\w*(\((object)?\))?:|^[ \t]*(import|from) pytest\b/m;

/** Whether `unittest discover` would run all of a file's tests. It silently skips other styles. */
const isDiscovered = (path: string, text: string) =>
  /^test\w*\.py$/.test(basename(path)) &&
  text.includes('unittest') &&
  testCase.test(text) &&
  testMethod.test(text) &&
  !onlyForPytest.test(text);

/** Discovery goes down into packages only, so it must start at the nearest folder that is not one. */
function startFor(path: string, { has }: Sources): string {
  let folder = dirname(path);
  while (folder !== '.' && has(`${folder}/__init__.py`)) folder = dirname(folder);
  return folder;
}

/** Before Python 3.12, unittest passes when it finds no test, as it does in a worktree if none is committed. */
export const failingIfEmpty = (run: string) =>
  run.includes(' -m unittest discover') ? { run, notContains: ['Ran 0 tests'] } : run;

/** The arguments of `python -m` that together run all these test files, or undefined if unittest cannot. */
export function unittestRuns(tests: string[], sources: Sources): string[] | undefined {
  if (!tests.every((path) => isDiscovered(path, sources.read(path)))) return undefined;
  const starts = [...new Set(tests.map((path) => startFor(path, sources)))].sort();
  return starts.map((start) => `unittest discover${start === '.' ? '' : ` -s ${shellWord(start)}`}`);
}
