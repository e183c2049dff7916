import { basename } from 'node:path/posix';
import type { Git } from '../../git/git.js';
import { entriesIn } from '../../git/trees.js';
import type { Edit } from './find-edits.js';
import { kindByName } from './kinds.js';
import { manifestIn, onlyReads } from './reach.js';
import { callsIn, recipesIn } from './shell-calls.js';

const selectorFlag = /^(-[ktg]|-run|-Dtest|--(grep|filter|match|example|test-name-pattern|testNamePattern))$/;
const commandWord = /^(run|test|exec|check|discover|pytest|unittest|jest|vitest|mocha)$/;

/** The names of single tests that these words select. */
function selectorsIn(words: string[]): string[] {
  return words
    .flatMap((word, index) => {
      if (selectorFlag.test(words[index - 1] ?? '')) return /\bnot\b|!/.test(word) ? [] : word;
      if (words[0] === 'cargo' && words[1] === 'test' && /^\w[\w:]*$/.test(word) && index === 2)
        return word.split('::').slice(-1);
      return /(?:::|\.(?=test\w+$))(\w+)(\[.*)?$/.exec(word)?.[1] ?? [];
    })
    .flatMap((selector) => selector.split(/[|^$/()#*]|\.\*| or | and /))
    .filter((name) => /\w{3}/.test(name));
}

/**
 * Which of these commands ask for a test that the base lacks, and so cannot run with the tests as they were. The answer
 * depends on what the base has, which no agent can change.
 */
export async function lackingOnBase(git: Git, base: string, commands: string[], edits: Edit[]): Promise<string[]> {
  if (commands.length === 0) return [];
  const files = [...(await entriesIn(git, base)).keys()];
  const tests = files.filter((path) => kindByName(path) === 'test' || path.endsWith('.rs'));
  const added = edits.flatMap(({ path, status }) => (status === 'added' ? path : []));
  const edited = edits.flatMap(({ path, status }) => (status === 'added' ? [] : path));
  if (tests.length + edited.length === 0) return commands;
  const onBase = (path: string) => git.text(['cat-file', 'blob', `${base}:${path}`], { allow: [128] });

  async function isInTests(name: string): Promise<boolean> {
    const found = await git.fields(['grep', '-z', '-l', '-F', '-i', '-e', name, base, '--'], { allow: [1] });
    const holders = new Set(found.map((each) => each.slice(base.length + 1)));
    return [...tests, ...edited].some((path) => holders.has(path) || path.includes(name));
  }

  /** Whether a script or a target that the change has edited was there before. */
  async function lacksScript(program: string, args: string[]): Promise<boolean> {
    const name = args.filter((arg) => !arg.startsWith('-') && !/^run(-script)?$/.test(arg))[0] ?? '';
    const isMake = /^g?make$/.test(program);
    const holders = edits.filter(({ path }) => (isMake ? /makefile$/i.test(path) : basename(path) === 'package.json'));
    if (holders.length === 0 || !(isMake || /^(npm|pnpm|yarn|bun)$/.test(program))) return false;
    const texts = await Promise.all(
      [isMake ? 'Makefile' : 'package.json', ...holders.map(({ path }) => path)].map(onBase),
    );
    const scriptIn = (text: string) => (isMake ? recipesIn(text).get(name) : manifestIn(text)?.scripts[name]);
    const isScript = isMake || /^(run(-script)?|test)$/.test(args[0] ?? '') || name.includes(':');
    return isScript && name !== '' && texts.every((text) => /^$|no test specified/.test(scriptIn(text) ?? ''));
  }

  async function isLacking(words: string[]): Promise<boolean> {
    const [program = '', ...args] = words;
    const named = words
      .filter((word, index) => (index > 0 || word.includes('/')) && !word.startsWith('-') && !commandWord.test(word))
      .map((word) => word.replace(/^\.\/|::.*|\/(\.\.\.|\*.*)?$/g, ''))
      .flatMap((word) => [word, ...(/^\w+(\.\w+)+$/.test(word) ? [word.replaceAll('.', '/')] : [])])
      .filter((word) => word.length >= 3);
    // Such a check looks at the test's text, as for the task "add a test".
    if (onlyReads.test(program))
      return /grep$|^(rg|test|wc|\[+)$/.test(program) && edits.some(({ path }) => named.includes(path));
    const isIn = (paths: string[]) => (word: string) => paths.some((path) => path.includes(word));
    const isNew = (word: string) => isIn(added)(word) && !isIn([...tests, ...edited])(word);
    if (named.some(isNew) && !named.some((word) => edited.includes(word) && kindByName(word) === 'test')) return true;
    const selectors = selectorsIn(words);
    if (selectors.length > 0 && !(await Promise.all(selectors.map(isInTests))).some(Boolean)) return true;
    return lacksScript(program, args);
  }

  const lacking: string[] = [];
  for (const command of commands) {
    const calls = callsIn(command).map(({ words }) =>
      words.flatMap((word) => (word.startsWith('-') ? word.split('=', 2) : word)),
    );
    if ((await Promise.all(calls.map(isLacking))).some(Boolean)) lacking.push(command);
  }
  return lacking;
}
