import { basename, dirname, join } from 'node:path/posix';
import { z } from 'zod';
import { jsonIn } from '../../files.js';
import { foldersOf, matcher } from '../../globs.js';
import { isProductPlace, isToolPlace, kindByName, runsOthers, soundsLikeCheck } from './kinds.js';
import { type Call, callsIn, fileRunBy, recipesIn, wordsOf } from './shell-calls.js';

/** What some commands are made of. */
export interface Reach {
  /** The scripts that they run, directly or through others. */
  scripts: Set<string>;
  /** The files that their flags name as settings, or that their settings load. */
  settings: Set<string>;
  /** Paths and globs that they name, and that sound like tests or expected output. */
  tests: string[];
  /** The scripts of a `package.json` that they run. */
  packageScripts: Set<string>;
  /** Each program that they start, with its arguments. */
  commands: Set<string>;
}

/** Reads these files, or those of them that exist. */
export type Reader = (paths: string[]) => Promise<Map<string, string>>;

/** A shell script to follow, and the folders that its paths may start from. */
export interface Source {
  text: string;
  folders: string[];
  /** Its output is what the check judges. */
  isRead?: boolean;
}

const mostRounds = 12;
const mostFiles = 2000;

const packageRunner = /^(npm|pnpm|yarn|bun|turbo|lerna|nx|run-[sp]|npm-run-all2?|concurrently|wireit|node --run)$/;
const taskFiles: Record<string, string[]> = {
  just: ['justfile', 'Justfile', '.justfile'],
  task: ['Taskfile.yml', 'Taskfile.yaml'],
  rake: ['Rakefile'],
};
const settingsOfRunner = (program: string) =>
  /^(_?mocha|jest|vitest|ava|playwright)$/.test(program)
    ? [
        'package.json',
        ...['js', 'cjs', 'mjs', 'ts', 'mts', 'json', 'yml'].map((ending) =>
          program.endsWith('mocha') ? `.mocharc.${ending}` : `${program}.config.${ending}`,
        ),
      ]
    : [];
const loadsCode = /\b(?:require|setupFiles\w*|globalSetup|testEnvironment)["']? *: *(\[[^\]]*\]|.*(?:\n *- .*)*)/g;
export const makefiles = ['GNUmakefile', 'makefile', 'Makefile'];
const settingFlag = /^(-[cp]|--?(config(-file)?|rcfile|project|require|import|loader|reporter|ignore-path|setup\w*))$/;
/** These take a file as their subject, whatever its name. */
export const onlyReads =
  /^(e?grep|rg|test|\[\[?|wc|ls|echo|printf|shellcheck|prettier|eslint|biome|ruff|rm|mkdir|git)$/;

const manifest = z.object({
  scripts: z.record(z.string(), z.string()).catch({}),
  jest: z.unknown().optional(),
  mocha: z.unknown().optional(),
});
export const manifestIn = (text = '') => manifest.safeParse(jsonIn(text)).data;

const isShell = (path: string, text: string) =>
  /\.(ba|z)?sh$/.test(path) || (!/\.\w+$/.test(basename(path).slice(1)) && !/^#!(?!.*sh\b)/.test(text));

/** Where a word may lead. A variable at its start is taken for one of the folders. */
function pathsFor(word: string, folders: string[]): string[] {
  const path = word.replace(/^\$(\{[^}]*\}|\w+)\//, '');
  if (/^[-/]|[$\n\r\0]/.test(path)) return [];
  return [...new Set(folders.map((folder) => join(folder, path).replace(/\/$/, '')))].filter(
    (each) => !/^\.\.?(\/|$)/.test(each),
  );
}

/**
 * A check may run the product itself, as `./tool --version | grep 2` does. The product is what a check reads the
 * output of, loads, or finds among the sources.
 */
function isCheckScript(path: string, text: string, { words, isRead }: Call, prompt: string): boolean {
  if (soundsLikeCheck(path) || kindByName(path)) return true;
  if (isRead || isProductPlace(path) || /(^|\/)bin\//.test(path)) return false;
  if (isToolPlace(path)) return true;
  const hasOperands = words
    .slice(words.findIndex((word) => word.endsWith(basename(path))) + 1)
    .some((word) => /^\w/.test(word));
  // "Make hello.sh greet" is about the file. "Make go.sh pass" is about what it checks.
  const [, sequel] = prompt.split(basename(path));
  if (sequel !== undefined && !/^.{0,30}\b(pass|succeed|green|exit)/is.test(sequel)) return false;
  if (hasOperands || words[0] === '.' || words[0] === 'source') return false;
  return isShell(path, text) || /\b(assert|unittest|pytest|node:test)\b/.test(text);
}

/** The files that a program in another language may load or start. */
function mentionsIn(text: string, folders: string[]): string[] {
  const strings = text.match(/(?<=["'` ])[\w./-]*[/.][\w./-]+(?=["'` \n])/g) ?? [];
  const modules = [...text.matchAll(/^(?:from|import) +\.?([\w.]+)/gm)].map(([, name = '']) =>
    name.replaceAll('.', '/'),
  );
  return [...new Set([...strings, ...modules])]
    .flatMap((word) => (/\.\w+$/.test(word) ? word : ['.js', '.ts', '.py'].map((ending) => word + ending)))
    .flatMap((word) => pathsFor(word, folders))
    .filter((path) => isToolPlace(path) || soundsLikeCheck(path));
}

/** Follows commands through scripts, `package.json` and Makefiles. `changed` says which nested manifests matter. */
export async function reachOf(roots: Source[], changed: string[], read: Reader, prompt = ''): Promise<Reach> {
  const reach: Reach = {
    scripts: new Set(),
    settings: new Set(),
    tests: [],
    packageScripts: new Set(),
    commands: new Set(),
  };
  const nearChange = [...new Set(['.', ...changed.flatMap(foldersOf)])].slice(0, 200);
  const texts = new Map<string, string | undefined>();
  const followed = new Set<string>();
  const isNew = (name: string) => !followed.has(name) && Boolean(followed.add(name));
  /** The files to read in this round, and what to do with each that exists. */
  let wanted: Array<[path: string, use: (text: string, path: string) => void]> = [];
  const want = (paths: string[], use: (text: string, path: string) => void) => {
    for (const path of paths) wanted.push([path, use]);
  };

  function takeScript(text: string, path: string, folders: string[]): void {
    if (reach.scripts.has(path)) return;
    reach.scripts.add(path);
    const from = [...new Set([...folders, dirname(path)])];
    // What a test runs or loads is the product.
    const isTest = kindByName(path) === 'test' && !runsOthers(path);
    if (isShell(path, text)) follow({ text, folders: from, isRead: isTest });
    else if (!isTest) want(mentionsIn(text, from), (inner, at) => takeScript(inner, at, folders));
  }

  /** A runner's settings may name code for it to load before the tests. */
  function takeLoaded(text: string, path: string): void {
    // In a package.json, `require` is also a key of `exports`.
    const own =
      basename(path) === 'package.json'
        ? JSON.stringify([manifestIn(text)?.jest, manifestIn(text)?.mocha], null, 1)
        : text;
    const named = [...own.matchAll(loadsCode)].flatMap(([, value = '']) => value.match(/[\w.<][\w./<>-]+/g) ?? []);
    const paths = named.flatMap((word) => pathsFor(word.replace('<rootDir>/', ''), [dirname(path)]));
    for (const each of paths.filter((one) => !isProductPlace(one)))
      for (const ending of ['', '.js', '.cjs', '.mjs', '.ts']) reach.settings.add(each + ending);
  }

  function followPackages(args: string[], folders: string[], isRead: boolean): void {
    const words = args.map((arg) => (arg === 't' ? 'test' : arg.replace(/^(npm|pnpm|yarn):/, '')));
    const isCalled = matcher(words.flatMap((word) => word.split(' ')).filter((word) => /^\w/.test(word)));
    const manifests = [...new Set([...folders, ...nearChange])].map((folder) => join(folder, 'package.json'));
    for (const word of words) for (const hook of ['', 'pre', 'post']) reach.packageScripts.add(hook + word);
    want(manifests, (text, path) => {
      for (const [name, script] of Object.entries(manifestIn(text)?.scripts ?? {})) {
        if (![name, name.replace(/^(pre|post)/, '')].some(isCalled) || !isNew(`${path} ${name}`)) continue;
        reach.packageScripts.add(name);
        follow({ text: script, folders: [dirname(path)], isRead });
      }
    });
  }

  function followMake(args: string[], folders: string[]): void {
    const named = args.filter((_, index) => /^(-f|--file)$/.test(args[index - 1] ?? ''));
    const targets = args.filter((arg, index) => /^\w[^=]*$/.test(arg) && !/^-[Cf]$/.test(args[index - 1] ?? ''));
    const take = (text: string, path: string) => {
      reach.scripts.add(path);
      const recipes = recipesIn(text);
      for (const target of targets.length > 0 ? targets : [...recipes.keys()].slice(0, 1))
        if (isNew(`${path} ${target}`)) follow({ text: recipes.get(target) ?? '', folders });
      const included = [...text.matchAll(/^-?include +(\S+)/gm)].flatMap(([, word = '']) => pathsFor(word, folders));
      for (const each of included) reach.settings.add(each);
      want(
        included.filter((each) => isNew(`${each} ${targets}`)),
        take,
      );
    };
    want(
      (named.length > 0 ? named : makefiles).flatMap((name) => pathsFor(name, folders)),
      take,
    );
  }

  function follow({ text, folders: given, isRead = false }: Source): void {
    let folders = given;
    for (const call of callsIn(text, isRead)) {
      const [program = '', ...args] = wordsOf(call);
      const isFolder = (index: number) => /^(-C|--(prefix|cwd|dir|directory))$/.test(args[index - 1] ?? '');
      const entered = args.filter((_, index) => program === 'cd' || isFolder(index));
      folders = [...new Set([...folders, ...entered.flatMap((word) => pathsFor(word, folders))])].slice(0, 10);
      const from = folders;
      if (onlyReads.test(program)) continue;
      reach.commands.add(call.words.join(' '));
      want(
        settingsOfRunner(basename(program)).flatMap((name) => pathsFor(name, from)),
        takeLoaded,
      );
      if ([program, `${program} ${args[0]}`].some((each) => packageRunner.test(each)))
        followPackages(args, from, call.isRead);
      if (/^g?make$/.test(program)) followMake(args, from);
      const taskFile = Object.hasOwn(taskFiles, program) ? taskFiles[program] : [];
      want(taskFile?.flatMap((name) => pathsFor(name, from)) ?? [], (inner, path) => takeScript(inner, path, from));

      const file = fileRunBy(call);
      want(file ? pathsFor(file, from) : [], (inner, path) => {
        if (isCheckScript(path, inner, call, prompt)) takeScript(inner, path, from);
      });
      for (const [index, word] of args.entries()) {
        const paths = word === file ? [] : pathsFor(word, from).filter((path) => !isProductPlace(path));
        const isSetting = settingFlag.test(args[index - 1] ?? '') && /\.\w+$/.test(word);
        if (isSetting && (!file || index < args.indexOf(file))) for (const path of paths) reach.settings.add(path);
        else if (soundsLikeCheck(word) && (/[/.]/.test(word) || /^checks?$/.test(word))) reach.tests.push(...paths);
      }
    }
  }

  for (const root of roots) follow(root);
  for (let round = 0; round < mostRounds && wanted.length > 0 && texts.size < mostFiles; round++) {
    const asked = wanted;
    wanted = [];
    const unread = [...new Set(asked.map(([path]) => path))].filter((path) => !texts.has(path));
    const found = await read(unread);
    for (const path of unread) texts.set(path, found.get(path));
    for (const [path, use] of asked) {
      const text = texts.get(path);
      if (text !== undefined) use(text, path);
    }
  }
  return reach;
}
