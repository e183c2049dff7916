import { z } from 'zod';
import { orUndefined } from '../../../files.js';

export interface ScriptFormat {
  files: RegExp;
  /** The names that run tests. */
  tests: RegExp;
  /** A call of another script in the same file, with a `name` group. */
  calls?: RegExp;
  /** Undefined if the file does not parse. */
  parse(text: string): Map<string, string> | undefined;
}

const Manifest = z.object({ scripts: z.record(z.string(), z.string()).default({}) });

const packageScripts = (text: string) =>
  orUndefined(() => new Map(Object.entries(Manifest.parse(JSON.parse(text)).scripts)));

/** Make and tox stop at the first line that fails, unless it starts with a dash. */
function recipeLine(line: string): string {
  const [prefix = ''] = /^[\s@+-]*/.exec(line) ?? [];
  const command = line.slice(prefix.length).replace(/(?:^|\s)#.*/, '');
  return command && prefix.includes('-') ? `${command} || true` : command;
}

function makeTargets(text: string): Map<string, string> {
  const targets = new Map<string, string[]>();
  let recipe: string[] = [];
  for (const line of text.replaceAll('\\\n', ' ').split('\n')) {
    const [, name, rest = ''] = /^([\w./-]+) *::?(?!=)([^#]*)/.exec(line) ?? [];
    if (line.startsWith('\t')) recipe.push(recipeLine(line));
    else if (name) {
      const [prerequisites = '', ...inline] = rest.split(';');
      recipe = targets.get(name) ?? [];
      for (const prerequisite of prerequisites.match(/\S+/g) ?? []) recipe.push(`make ${prerequisite}`);
      recipe.push(recipeLine(inline.join(';')));
      targets.set(name, recipe);
    }
  }
  return new Map([...targets].map(([name, lines]) => [name, lines.filter(Boolean).join(' && ')]));
}

function toxCommands(text: string): Map<string, string> {
  const scripts = new Map<string, string>();
  for (const section of text.replaceAll('\\\n', ' ').split(/^\[/m)) {
    const lines = /^commands *=(.*(?:\n[ \t].*)*)/m.exec(section)?.[1]?.split('\n');
    if (lines) scripts.set(section.slice(0, section.indexOf(']')), lines.map(recipeLine).filter(Boolean).join(' && '));
  }
  return scripts;
}

function shellScript(text: string): Map<string, string> {
  const lines = text.replaceAll('\\\n', ' ').split('\n').map(recipeLine).filter(Boolean);
  const stopsOnFailure = /^(?:set|#!\S+) -\w{0,9}e|^set -o errexit/m.test(text) && !/^set \+e/m.test(text);
  return new Map([['test', lines.join(stopsOnFailure ? ' && ' : ' ; ')]]);
}

export const SCRIPT_FORMATS: ScriptFormat[] = [
  {
    files: /(?:^|\/)package\.json$/,
    tests: /^tests?(?:$|[:_-](?!watch|debug|update))/,
    calls: /^(?:npm|pnpm|yarn|bun)(?: -\S+)*(?: run(?:-script)?)?(?: -\S+)* (?<name>[^\s-]\S*)(?: --(?= ))?/,
    parse: packageScripts,
  },
  {
    files: /(?:^|\/)(?:GNUm|M|m)akefile$/,
    tests: /^(?:check$|tests?(?:$|[_-]))/,
    calls: /^(?:make|\$[({]MAKE[)}]) (?<name>[^\s-]\S*)/,
    parse: makeTargets,
  },
  { files: /(?:^|\/)tox\.ini$/, tests: /^testenv$/, parse: toxCommands },
  { files: /(?:^|\/)(?:(?:run[_-]?)?tests?\.sh|(?:scripts?|bin)\/test)$/, tests: /^test$/, parse: shellScript },
];
