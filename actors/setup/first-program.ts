// No pattern may match a command substitution: looking for a program must start nothing.
const value = String.raw`(?:'[^']*'|"(?:[^"\x60\\(]|\\.|(?<!\$)\()*"|\\.|[^\s'"\x60\\;&|<>()])*`;
const assignment = String.raw`[A-Za-z_]\w*=${value}`;
const preamble = new RegExp(String.raw`^\s*(?:(?:export\s+)?(${assignment})(?:\s*(?:;|&&)|\s)|(?:exec|env)\s)`);
const program = /^\s*((?:~\/|\$HOME\/)?[\w./][\w./@+-]*|'[\w./][\w./@+ -]*'|"[\w./][\w./@+ -]*")(?=[\s;&|<>]|$)/;

/**
 * Returns the program that a shell command starts first, and a shell test that fails if it cannot be run. Returns
 * undefined if only running the command would tell.
 */
export function firstProgram(command: string): { word: string; test: string } | undefined {
  // The test repeats the assignments, because one of them may set the PATH.
  const assignments: string[] = [];
  let rest = command;
  for (let found = preamble.exec(rest); found; found = preamble.exec(rest)) {
    if (found[1]) assignments.push(found[1]);
    rest = rest.slice(found[0].length);
  }
  const word = program.exec(rest)?.[1];
  if (word === undefined) return undefined;
  const test = word.includes('/') ? `test -f ${word} && test -x ${word}` : `command -v ${word}`;
  return { word, test: [...assignments, test].join('; ') };
}
