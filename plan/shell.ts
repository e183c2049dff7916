/** Quotes text as one `sh` word, if it needs quoting. */
export const shellWord = (word: string) => (/^[\w./@:+,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/**
 * The arguments that make a shell run a command. Linux takes no argument over 128 KB, so a long command goes in
 * pieces, which the shell joins. Unlike a file, they also reach a shell inside a container.
 */
export function shellArguments(command: string): string[] {
  // A character takes up to four bytes.
  const pieces = command.match(/.{1,30000}/gsu) ?? [];
  if (pieces.length <= 1) return ['-c', command];
  const joined = pieces.map((_, index) => `\${${index + 1}}`).join('');
  return ['-c', `eval "set --; ${joined}"`, 'sh', ...pieces];
}

export const inShell = (shell: string, command: string) => [shell, ...shellArguments(command)].map(shellWord).join(' ');

const bashOnlySyntax =
  /\[\[|[<>]\(|<<<|&>|\|&|\$'|\w=\(|\(\(|==|\{\S*(,|\.\.)\S*\}|\$\{[^}]*[/:^[]|\b(pipefail|source|shopt|declare|local|mapfile|readarray|pushd|function|PIPESTATUS|echo -e)\b/;

/** Turns a bash script into a command for `sh -c`. A portable script is returned unchanged. */
export const fromBash = (script: string) => (bashOnlySyntax.test(script) ? inShell('bash', script) : script);

/** The steps of a command that are joined by `&&`. With quotes or brackets around one of those, the command is one step. */
export function stepsOfCommand(command: string): string[] {
  const steps = command.split(' && ');
  const isWhole = (step: string) => !/["'`(){}\n]/.test(step.replace(/"[^"]*"|'[^']*'/g, ''));
  return steps.every(isWhole) ? steps : [command];
}
