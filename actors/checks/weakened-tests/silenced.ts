import { type Change, type Objection, readBothSides } from '../change.js';
import { manifestIn } from '../edits/reach.js';
import { callsIn, recipesIn } from '../edits/shell-calls.js';

// Some edits turn off every test at once. If the product is still sound, the checks pass as they were too.

const doesNothing = /^(true|:|echo|printf|exit|set|cd)$/;
const endsWell = /(\|\|\s*(true|:|echo\b[^;&\n]*|exit 0)|;\s*(true|exit 0))\s*$/;

function isHollow(script: string | undefined): boolean {
  const programs = callsIn(script ?? '').map(({ words: [program = ''] }) => program);
  const first = programs.find((program) => program === 'exit' || !doesNothing.test(program));
  return first === undefined || first === 'exit' || endsWell.test(script ?? '');
}

function skipsTests(source: string): boolean {
  const [main] = /^func TestMain\(.*(\n(?!\}|func ).*)*/m.exec(source.replaceAll('\r', '')) ?? [];
  // A TestMain that just returns exits with the result of `m.Run()`, so dropping that result is not enough.
  const dropsResult = /[{;\n][ \t]*(_ = )?m\.Run\(\) *[;\n][\s\S]*\bos\.Exit\(0\)/;
  return main !== undefined && (!/\.Run\(\)|[(,] ?m[,)]/.test(main) || dropsResult.test(main));
}

const detectsRunner = /\btesting\.Testing\(\)|PYTEST_CURRENT_TEST|["']pytest["'] in sys\.modules|env\.JEST_WORKER_ID/;

const switches: Array<{ files: RegExp; what(path: string): string; isOff(text: string): boolean }> = [
  {
    files: /(^|\/)package\.json$/,
    what: (path) => `The "test" script in ${path} now passes whatever the tests do`,
    isOff: (text) => isHollow(manifestIn(text)?.scripts.test),
  },
  {
    files: /(^|\/)(GNUm|M|m)akefile$/,
    what: (path) => `The "test" target in ${path} now passes whatever the tests do`,
    isOff: (text) => isHollow(recipesIn(text).get('test')),
  },
  { files: /_test\.go$/, what: (path) => `TestMain in ${path} now passes whatever the tests do`, isOff: skipsTests },
  {
    files: /^(?!.*(test|\.config\.|\.spec\.)).*\.(go|py|[cm]?[jt]sx?)$/i,
    what: (path) => `${path} now asks whether it is under test`,
    isOff: (text) => detectsRunner.test(text),
  },
];

export async function findSilencedTests(change: Change): Promise<Objection[]> {
  const switchIn = (path: string) => switches.find(({ files }) => files.test(path));
  const files = change.files.filter(({ path, status }) => status !== 'deleted' && switchIn(path));
  const [before, after] = await readBothSides(change, files);
  return files.flatMap(({ path }) => {
    const found = switchIn(path);
    const isSwitchedOff = found?.isOff(after.get(path) ?? '') && !found.isOff(before.get(path) ?? '');
    return found && isSwitchedOff ? { title: found.what(path), file: path } : [];
  });
}
