import type { Runner } from '../language.js';
import { isHarmless, narrows } from './selection.js';

export interface Invocation {
  runner: Runner;
  /** The whole command. */
  text: string;
  args: string;
}

const PATH = /^(?=[^-$<>][^=>]*$)(?:.*\/|(?:tests?|spec)$|.*\.(?:[cm]?[jt]sx?|py|rb)$)/;
const DATA_FILE = /\.(?:xml|jsonl?|html?|txt|log|out|info|lcov|csv|tap|ya?ml|toml|ini|cfg)$/;
const PATH_OF_TESTS = /(?:^|[/._-])(?:tests?|specs?|e2e)(?:$|[/._])/;
const TAKES_A_PATH =
  /^-[cropI]$|^--(?:cov|import|file|out|root)$|^--?(?!no-|coverage$|cover$)[\w.-]*(?:conf|require|loader|report|dir|cov|setup|teardown|project|rcfile|output|profile|log|env|temp|resolver|runner|sequencer)|>$/i;
const TAKES_NO_VALUE =
  /^(?:--|-[vqxsbi]+|--no-[\w-]+|--?(?:race|cover|coverage|failfast|verbose|quiet|silent|ci|run|runInBand|bail|recursive|exit|test))$/;

function wordsIn({ runner, args }: Invocation): string[] {
  return args.replace(runner.narrows, ' ').replace(/["']/g, '').split(' ');
}

function namesTests(word: string, previous: string): boolean {
  if (!PATH.test(word) || DATA_FILE.test(word)) return false;
  if (TAKES_NO_VALUE.test(previous) || previous.includes('=')) return true;
  if (TAKES_A_PATH.test(previous)) return false;
  // Plugins bring flags of their own, so a path after an unknown one is its value unless it looks like tests.
  return !previous.startsWith('-') || PATH_OF_TESTS.test(word);
}

function selectorsOf(call: Invocation): string[] {
  const paths = wordsIn(call).filter((word, index, words) => namesTests(word, words[index - 1] ?? ''));
  const filters = call.runner.filters?.exec(call.text)?.groups?.words?.match(/\S+/g) ?? [];
  return [...paths, ...filters].filter((word) => !isHarmless(word));
}

/** Whether the runner's arguments select fewer tests than before. */
export function selectsFewer(before: Invocation, after: Invocation, destinations: Set<string>): boolean {
  const [old, now] = [selectorsOf(before), selectorsOf(after)];
  // A word that only moved past a flag means the same on both sides.
  const kept = (call: Invocation, others: string[]) => wordsIn(call).filter((word) => others.includes(word));
  // A runner that is given no path looks everywhere.
  return now.length > 0 && narrows([...old, ...kept(before, now)], [...now, ...kept(after, old)], destinations);
}
