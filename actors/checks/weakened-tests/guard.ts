import { type Change, type Objection, readBothSides } from '../change.js';
import { type TestFile, takeInventory } from './inventory.js';
import { findLosses } from './losses.js';
import { objectionsTo } from './objections.js';
import { findSilencedTests } from './silenced.js';
import { LANGUAGES, NEVER_RUN } from './table.js';

/** Finds what running the checks cannot show: a test that is deleted, disabled or stripped of assertions. */
export async function findWeakenedTests(change: Change): Promise<Objection[]> {
  const files = change.files
    .flatMap((file) => {
      const language = NEVER_RUN.test(file.path) ? undefined : LANGUAGES.find((row) => row.files.test(file.path));
      return language ? { ...file, language } : [];
    })
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  const [before, after] = await readBothSides(change, files);
  const testFiles = (texts: Map<string, string>): TestFile[] =>
    files.flatMap(({ path, language }) => {
      const text = texts.get(path);
      return text === undefined ? [] : { path, text, language };
    });
  const losses = findLosses(takeInventory(testFiles(before)), takeInventory(testFiles(after)));
  return [...objectionsTo(losses), ...(await findSilencedTests(change))];
}
