import { type Change, type Objection, readBothSides } from '../change.js';
import { type TestFile, takeInventory } from './inventory.js';
import { findLosses } from './losses.js';
import { objectionsTo } from './objections.js';
import { judgeScripts } from './scripts/commands.js';
import { SCRIPT_FORMATS } from './scripts/formats.js';
import { destinationsOf } from './scripts/selection.js';
import { judgeSettings } from './scripts/settings.js';
import { LANGUAGES, NEVER_RUN } from './table.js';

const SETTINGS = LANGUAGES.flatMap(({ settings }) => settings);

export async function findWeakenedTests(change: Change): Promise<Objection[]> {
  const files = change.files
    .filter(({ path }) => !NEVER_RUN.test(path))
    .map(({ path, status }) => ({
      path,
      status,
      language: LANGUAGES.find((row) => row.files.test(path)),
      settings: SETTINGS.filter((rules) => rules.files.test(path)),
      format: status === 'modified' ? SCRIPT_FORMATS.find((format) => format.files.test(path)) : undefined,
    }))
    .filter(({ language, settings, format }) => language || format || settings.length > 0)
    .sort((a, b) => (a.path < b.path ? -1 : 1));

  const [before, after] = await readBothSides(change, files);

  const testFiles = (texts: Map<string, string>): TestFile[] =>
    files.flatMap(({ path, language }) => {
      const text = texts.get(path);
      return language && text !== undefined ? [{ path, text, language }] : [];
    });
  const destinations = destinationsOf(change.files);
  return [
    ...objectionsTo(findLosses(takeInventory(testFiles(before)), takeInventory(testFiles(after)))),
    ...files.flatMap(({ path, format }) =>
      format ? judgeScripts(path, format, [before.get(path), after.get(path)], destinations) : [],
    ),
    ...judgeSettings(
      files.flatMap(({ path, settings }) =>
        settings.map((rules) => ({ path, rules, before: before.get(path), after: after.get(path) })),
      ),
      destinations,
    ),
  ];
}
