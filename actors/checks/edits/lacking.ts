import { basename } from 'node:path/posix';
import { stepsOfCommand } from '../../../plan/shell.js';
import { readBlobs } from '../../git/commits.js';
import type { Git } from '../../git/git.js';
import { entriesIn } from '../../git/trees.js';
import { isWithin } from '../../globs.js';
import { addedPaths } from '../change.js';
import type { Edit } from './find-edits.js';
import { isMakefile, kindByName, testRunner } from './kinds.js';
import { manifestIn, onlyReads } from './reach.js';
import { callsIn, recipesIn, wordsOf } from './shell-calls.js';

const selectorFlag = /^(-[ktg]|-run|-Dtest|--(grep|filter|match|example|test-name-pattern|testNamePattern))$/;
const takesValue = /^(-[CfjwF]|--(directory|file|prefix|workspace|filter|cwd|dir))$/;
const mostManifests = 200;

/** The names of single tests that these words select. */
function selectorsIn(words: string[]): string[] {
  return words
    .flatMap((word, index) => {
      if (selectorFlag.test(words[index - 1] ?? '')) return /\bnot\b|!/.test(word) ? [] : word;
      if (index === 2 && words[0] === 'cargo' && /^\w[\w:]*$/.test(word)) return word.split('::').slice(-1);
      return /(?:::|\.(?=test\w+$))(\w+)(\[.*)?$/.exec(word)?.[1] ?? [];
    })
    .flatMap((selector) => selector.split(/[|^$/()#*]|\.\*| or | and /))
    .filter((name) => /\w{3}/.test(name));
}

/** Words as paths, less a test's name or a glob. A dotted word may also be a Python module. */
const asPaths = (words: string[]) =>
  words
    .filter((word) => !word.startsWith('-'))
    .map((word) => word.replace(/^\.\/|::.*|\/(\.\.\.|\*.*)?$/g, ''))
    .flatMap((word) => [word, ...(/^\w+(\.\w+)+$/.test(word) ? [`${word.replaceAll('.', '/')}.py`] : [])]);

/**
 * The steps of these commands that ask for a test, a script or a target that the base lacks. They cannot run with the
 * checks as they were. Each rule needs a lack in the base itself, which no agent can bring about.
 */
export async function lackingOnBase(git: Git, base: string, commands: string[], edits: Edit[]): Promise<string[]> {
  if (commands.length === 0) return [];
  const files = [...(await entriesIn(git, base)).keys()];
  const tests = files.filter((path) => kindByName(path) === 'test' || path.endsWith('.rs'));
  const added = addedPaths(edits);
  const edited = edits.flatMap(({ path, status }) => (status === 'added' ? [] : path));
  const holds = (paths: string[], word: string) => paths.some(isWithin([word]));

  async function isInTests(name: string): Promise<boolean> {
    const found = await git.fields(['grep', '-z', '-l', '-F', '-i', '-e', name, base, '--'], { allow: [1] });
    const holders = new Set(found.map((each) => each.slice(base.length + 1)));
    return [...tests, ...edited].some((path) => holders.has(path) || path.includes(name));
  }

  async function lacksScript(program: string, args: string[]): Promise<boolean> {
    const isOperand = (arg: string, index: number) =>
      !/^-|=|^run(-script)?$/.test(arg) && !takesValue.test(args[index - 1] ?? '');
    const [name, isMake] = [args.find(isOperand), program.endsWith('make')];
    const isHolder = (path: string) => (isMake ? isMakefile(path) : basename(path) === 'package.json');
    if (name === undefined || ![...added, ...edited].some(isHolder)) return false;
    const holders = await readBlobs(git, files.filter(isHolder).slice(0, mostManifests), (path) => `${base}:${path}`);
    // pnpm and yarn also run a dependency's program by its name.
    const has = (text: string) =>
      isMake
        ? recipesIn(text).has(name)
        : text.includes(`"${name}"`) && !/no test specified/.test(manifestIn(text)?.scripts[name] ?? '');
    return (
      !/^(t|exec|dlx|x|install|ci|audit|workspaces?|tsc)$/.test(name) && ![...holders.values()].map(String).some(has)
    );
  }

  async function isLacking(words: string[]): Promise<boolean> {
    const [program = '', ...args] = words;
    // Such a check looks at the tests themselves, as for the task "add a test".
    if (onlyReads.test(program))
      return (
        /grep$|^(rg|test|wc|\[+)$/.test(program) &&
        asPaths(args.slice(-2)).some((word) => holds([...added, ...edited], word))
      );
    const isScript = /^(p?npm|yarn|bun|g?make)$/.test(program);
    if (isScript && (await lacksScript(program, args))) return true;

    const [runner = '', filters = ''] =
      (isScript ? /( -- )(.*)/ : new RegExp(`(${testRunner.source})(.*)`)).exec(` ${words.join(' ')}`)?.slice(-2) ?? [];
    const named = asPaths(runner ? filters.split(' ') : words.filter((word) => /[/.]/.test(word))).filter(
      (word) => word.length >= 3,
    );
    // A runner may take part of a path for a filter.
    const isNew = (word: string) =>
      runner
        ? added.some((path) => path.includes(word)) && !tests.some((path) => path.includes(word))
        : holds(added, word) && !holds(files, word);
    if (named.some(isNew) && !named.some((word) => tests.includes(word) && edited.includes(word))) return true;
    if (tests.length === 0 && (isScript ? edited.length === 0 : runner !== '')) return true;
    const selectors = runner ? selectorsIn(words) : [];
    return selectors.length > 0 && !(await Promise.all(selectors.map(isInTests))).some(Boolean);
  }

  const lacking: string[] = [];
  for (const step of new Set(commands.flatMap(stepsOfCommand))) {
    const calls = callsIn(step).filter(({ words: [program = ''] }) => !/^(cd|echo|tee|set|exit|true)$/.test(program));
    const verdicts = await Promise.all(calls.map((call) => isLacking(wordsOf(call))));
    // A step that also does something else still runs, unless that only reads the output.
    if (verdicts[0] && calls.every((_, index) => verdicts[index] || (index > 0 && calls[index - 1]?.isRead)))
      lacking.push(step);
  }
  return lacking;
}
