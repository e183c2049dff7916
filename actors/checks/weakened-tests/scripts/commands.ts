import type { Objection } from '../../change.js';
import { blankLiterals, lineComment, normalize, QUOTES } from '../literals.js';
import { LANGUAGES } from '../table.js';
import { type Invocation, selectsFewer } from './arguments.js';
import type { ScriptFormat } from './formats.js';
import { isHarmless } from './selection.js';

interface Command {
  text: string;
  /** The shell operator after the command. */
  next: string;
}

const RUNNERS = LANGUAGES.flatMap(({ runners }) => runners);
const DOES_NOTHING =
  /^(?:(?:\/usr)?\/bin\/)?(?:true|:|echo|printf|exit|sleep|cd|set|export|ls|pwd|cat|tee)(?: |$)|^(?:node|python3?|ruby) -[ecp] (?!.*(?:require|import|test))| --(?:version|help)$/;
const ONLY_PREPARES =
  /^(?:npx )?(?:tsc|eslint|biome|prettier|standard|ruff|flake8|mypy|rubocop|rm|mkdir|(?:vite|next) build|(?:go|cargo) (?:build|vet|check|fmt|clippy))(?: |$)/;
const SUCCEEDS = /^(?:true|:|echo|printf|exit 0|exit$)(?: |$)/;
const BUILDS_OR_LINTS = /^(?:build|compile|lint|format|typecheck|clean)$/;
/** These limits keep the scan linear when scripts all call each other. */
const MOST_COMMANDS = 200;
const LONGEST_COMMAND = 1000;

function splitCommands(script: string): Command[] {
  const { code, uncommented } = blankLiterals(script, [QUOTES, lineComment(/(?<!\S)#/)]);
  const commands: Command[] = [];
  let from = 0;
  for (const { 0: next, index } of code.matchAll(/&&|\|\||[;|\n]|(?<![<>])&(?!>)|$/g)) {
    const words = uncommented.slice(from, Math.min(index, from + LONGEST_COMMAND));
    const text = words.replace(/\s+/g, ' ').replace(/^[ ({]+|[ )]+$/g, '');
    if (text) commands.push({ text, next: next === '\n' ? ';' : next });
    from = index + next.length;
  }
  return commands.slice(0, MOST_COMMANDS);
}

/** Returns a function that lists a script's commands, with calls to other scripts inlined. */
function expander(scripts: Map<string, string>, format: ScriptFormat): (name: string) => Command[] {
  const known = new Map<string, Command[]>();
  const expand = (name: string, depth = 0): Command[] => {
    const cached = known.get(name);
    if (cached) return cached;
    known.set(name, []);
    const commands = splitCommands(scripts.get(name) ?? '').flatMap((command) => {
      const call = format.calls?.exec(command.text);
      const callee = call?.groups?.name;
      if (!call || !callee || !scripts.has(callee) || depth > 20) return [command];
      const called = expand(callee, depth + 1);
      const last = called.at(-1);
      if (!last) return [];
      const text = (last.text + command.text.slice(call[0].length)).slice(0, LONGEST_COMMAND);
      return [...called.slice(0, -1), { text, next: command.next }];
    });
    known.set(name, commands.slice(0, MOST_COMMANDS));
    return commands.slice(0, MOST_COMMANDS);
  };
  return expand;
}

const doesWork = ({ text }: Command) => !DOES_NOTHING.test(text);
const mayTest = (command: Command) => doesWork(command) && !ONLY_PREPARES.test(command.text);

function invocations(commands: Command[]): Invocation[] {
  return commands.filter(mayTest).flatMap(({ text }) => {
    const runner = RUNNERS.find(({ command }) => command.test(text));
    const match = runner?.command.exec(text);
    return runner && match ? [{ runner, text, args: text.slice(match.index + match[0].length) }] : [];
  });
}

function countIgnoredFailures(commands: Command[]): number {
  const hasRunner = invocations(commands).length > 0;
  const keepsStatus = commands.some(({ text }) => /\$\?|pipefail|^wait\b/.test(text));
  return commands.filter((command, index) => {
    const rest = commands.slice(index + 1);
    if (/^exit(?: 0)?$/.test(command.text)) return commands[index - 1]?.next !== '||' && rest.some(mayTest);
    if (SUCCEEDS.test(command.text)) return command.next === '||' && rest.some(mayTest);
    if (!mayTest(command) || (hasRunner && invocations([command]).length === 0)) return false;
    const fails = rest.some(({ text }) => /^(?:exit (?!0)|false$)/.test(text));
    if (command.next === '||') return !fails && rest[0] !== undefined && !doesWork(rest[0]);
    if (command.next === '|') return !keepsStatus && /^(?:true|cat|tee|tail|head)\b/.test(rest[0]?.text ?? '');
    if (command.next === ';') return !keepsStatus && rest.length > 0 && !rest.some(mayTest);
    return command.next === '&' && !keepsStatus && !rest.some(mayTest);
  }).length;
}

function argumentsOf(commands: Command[]) {
  const calls = invocations(commands);
  const filters = calls.flatMap(({ runner, args }) => args.match(runner.narrows) ?? []);
  return { calls, filters: new Set(filters.map((filter) => filter.replace(/["']/g, '').replace('=', ' ').trim())) };
}

function howWeakened(
  before: Command[],
  after: Command[],
  buildSteps: Set<string>,
  destinations: Set<string>,
): string | undefined {
  if (!before.some(doesWork)) return undefined;
  if (!after.some(before.some(mayTest) ? mayTest : doesWork)) return 'no longer runs tests';
  if (countIgnoredFailures(after) > countIgnoredFailures(before)) return 'now passes when tests fail';
  const old = argumentsOf(before);
  const now = argumentsOf(after);
  const onlyBuilds = now.calls.length === 0 && after.filter(mayTest).every(({ text }) => buildSteps.has(text));
  if (old.calls.length > 0 && onlyBuilds) return 'no longer runs tests';
  const earlier = new Set(before.map(({ text }) => text));
  const dropped = now.calls.length < old.calls.length && after.filter(mayTest).every(({ text }) => earlier.has(text));
  const filtered =
    now.calls.length <= Math.max(1, old.calls.length) &&
    [...now.filters].some((filter) => !old.filters.has(filter) && !isHarmless(filter.replace(/^\S+/, '')));
  const sameRunners =
    now.calls.length === old.calls.length && now.calls.every(({ runner }, at) => runner === old.calls[at]?.runner);
  const isNarrowed =
    sameRunners && old.calls.some((call, at) => selectsFewer(call, now.calls[at] ?? call, destinations));
  return dropped || filtered || isNarrowed ? 'now runs fewer tests' : undefined;
}

export function judgeScripts(
  path: string,
  format: ScriptFormat,
  texts: Array<string | undefined>,
  destinations: Set<string>,
): Objection[] {
  const [old, now] = texts.map((text = '') => format.parse(normalize(text)));
  if (!old || !now) return [];
  const [expandOld, expandNow] = [expander(old, format), expander(now, format)];
  const buildSteps = new Set(
    [...old.keys()]
      .filter((name) => BUILDS_OR_LINTS.test(name))
      .flatMap((name) => expandOld(name).map(({ text }) => text)),
  );
  return [...old.keys()].flatMap((name) => {
    // Only `test` is run by convention. If it called a removed `test:unit`, the loss shows up in `test`.
    if (!format.tests.test(name) || (!now.has(name) && name !== 'test')) return [];
    const [was, is] = [expandOld(name), expandNow(name)];
    const how = JSON.stringify(was) === JSON.stringify(is) ? undefined : howWeakened(was, is, buildSteps, destinations);
    if (!how) return [];
    const quote = (commands: Command[]) =>
      commands
        .map(({ text, next }) => `${text} ${next}`)
        .join(' ')
        .trim()
        .slice(0, 300);
    const evidence = `before: ${quote(was)}\nafter: ${quote(is) || '(nothing)'}`;
    return [{ title: `The "${name}" script in ${path} ${how}`, file: path, evidence }];
  });
}
