/** One command in a shell script. */
export interface Call {
  /** The program and its arguments, less variables, keywords and wrappers such as `npx`. */
  words: string[];
  /** Something reads its output, so its exit code is not the verdict. */
  isRead: boolean;
}

/** Stands for the output of a command. */
const substituted = '$_';
const longestScript = 200_000;

const token = /\d?>&\d|(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\s;&|()<>"'])+|&&|\|\||>>?|[;&|()\n]/g;
const leadsUp =
  /^(\w+=.*|if|then|else|elif|do|while|until|!|\{|time|exec|env|nice|nohup|command|timeout|\d+[smh]?|-.*|npx|bunx|cross-env|c8|nyc|xvfb-run)$/s;
const runsInEnvironment = /^((uv|poetry|pipenv|pdm|hatch|coverage) run|(bundle|pnpm|npm|yarn) exec)$/;

function withoutWrappers(words: string[]): string[] {
  let at = 0;
  while (at < words.length) {
    if (runsInEnvironment.test(`${words[at]} ${words[at + 1]}`)) at += 2;
    else if (leadsUp.test(words[at] ?? '')) at++;
    else break;
  }
  return words.slice(at);
}

function split(text: string, isRead: boolean): Call[] {
  const calls: Call[] = [];
  let call: Call = { words: [], isRead };
  const tokens = [...(text.match(token) ?? []), ';'];
  for (const [index, each] of tokens.entries()) {
    if (/^\d?>/.test(each)) call.isRead ||= /^>+$/.test(each) && !/^\/dev\/|\.log$/.test(tokens[index + 1] ?? '');
    else if (/^[;&|()\n]/.test(each)) {
      const isPiped = each === '|' && !/^(tee|tail|cat)$/.test(tokens[index + 1] ?? '');
      calls.push({ words: withoutWrappers(call.words), isRead: call.isRead || isPiped });
      call = { words: [], isRead };
    } else if (!/^>+$/.test(tokens[index - 1] ?? '')) call.words.push(each.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
  }
  return calls.filter(({ words }) => words.length > 0);
}

/** The commands in a script, as far as they can be told without running it. */
export function callsIn(script: string, isRead = false): Call[] {
  const inner: Call[] = [];
  let text = script
    .slice(0, longestScript)
    .replace(/\\\r?\n/g, ' ')
    .replace(/(^|\s)#.*/g, '$1');
  for (let depth = 0; depth < 4; depth++) {
    text = text.replace(/\$\(([^()]*)\)|`([^`]*)`/g, (_, plain?: string, quoted?: string) => {
      for (const call of split(plain ?? quoted ?? '', true)) inner.push(call);
      return substituted;
    });
  }
  return [...split(text, isRead), ...inner].flatMap((call) => {
    const [program = '', flag = '', inline = ''] = call.words;
    return /(^|\/)(ba|z|da)?sh$/.test(program) && /^-\w*c$/.test(flag) ? callsIn(inline, call.isRead) : call;
  });
}

const interpreter = /(^|\/)((ba|z|da)?sh|node|tsx|ts-node|python[\d.]*|ruby|perl|php|deno|bun|go|awk)$|^\$\W?\w+\W?$/;

/** The file that a call runs, if it names one. */
export function fileRunBy({ words: [program = '', ...args] }: Call): string | undefined {
  if (program === '.' || program === 'source') return args[0];
  if (!interpreter.test(program)) return program.includes('/') ? program : undefined;
  if (args.some((arg) => /^(-n|--check|--test)$/.test(arg)) || (program === 'go' && args[0] !== 'run'))
    return undefined;
  const isValue = (index: number) => /^(-[rWXo]|--(require|import|loader))$/.test(args[index - 1] ?? '');
  const at = args.findIndex((arg, index) => !arg.startsWith('-') && arg !== 'run' && !isValue(index));
  return args[at - 1] === '-m' ? `${args[at]?.replaceAll('.', '/')}.py` : args[at];
}

/** A Makefile's recipes by target, with its plain variables filled in. A prerequisite is a call of `make`. */
export function recipesIn(makefile: string): Map<string, string> {
  const text = makefile.replace(/\\\r?\n/g, ' ');
  const variables = new Map([...text.matchAll(/^(\w+) *[:?]?= *(.*)/gm)].map(([, name, value]) => [name, value]));
  const filled = text.replace(
    /\$[({](\w+)[)}]/g,
    (all, name) => variables.get(name) ?? (name === 'MAKE' ? 'make' : all),
  );
  const recipes = new Map<string, string>();
  for (const [, names = '', needs = '', body = ''] of filled.matchAll(/^(\w[\w./ -]*)::?(?!=)(.*)((?:\r?\n\t.*)*)/gm)) {
    const recipe = `${/\w/.test(needs) ? `make ${needs}` : ''}${body.replace(/^\t[@+-]*/gm, '')}\n`;
    for (const name of names.trim().split(/ +/)) recipes.set(name, (recipes.get(name) ?? '') + recipe);
  }
  return recipes;
}

/** A call's words, with `--flag=value` as two. */
export const wordsOf = ({ words }: Call) => words.flatMap((word) => (word.startsWith('-') ? word.split('=', 2) : word));
