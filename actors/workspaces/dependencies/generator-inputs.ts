import { join } from 'node:path';
import { z } from 'zod';
import type { Plan } from '../../../plan/plan.js';
import { orUndefined, textIfThere } from '../../files.js';
import { foldersOf, matcher } from '../../globs.js';
import { installScript } from './shared/package-managers.js';

// No one can see what `setup` reads. These are the tracked files, besides manifests, from which it may generate code.

/** Schemas, the settings of their generators, and patches to packages. */
const generatorInput =
  /\.(prisma|proto|graphqls?|gql|thrift|fbs|capnp|avsc|pyx|pxd)$|(^|\/)((openapi|swagger)[^/]*\.(json|ya?ml)|(codegen|buf\.gen|sqlc|(prisma|orval|panda)\.config)\.\w+|patches\/[^/]+\.patch)$/;

export const wordsIn = (command: string) =>
  command.split(/[\s"';&|()<>=]+/).map((word) => word.replace(/^(\.\.?\/)+/, ''));

/** A command may `cd` first, so any suffix of a path counts as its name. */
export const namesOf = (path: string) => [path, ...foldersOf(path).map((folder) => path.slice(folder.length + 1))];

const manifest = z.object({ scripts: z.record(z.string(), z.string()) });

const scriptCall = /\b(?:(?:p?npm|yarn|bun) +run|pnpm|yarn)(?: +-\S+)* +([\w:.-]+)/g;

/** The commands of `setup`, and the scripts in `package.json` that it runs by name or in an install. */
function commandsOf({ setup }: Plan, root: string): string[] {
  if (!setup.some((command) => /\b(p?npm|yarn|bun)\b/.test(command))) return setup;
  const read = () => manifest.parse(JSON.parse(textIfThere(join(root, 'package.json')) ?? '')).scripts;
  const scripts = new Map(Object.entries(orUndefined(read) ?? {}));
  const commands = new Set([
    ...setup,
    ...[...scripts].flatMap(([name, text]) => (installScript.test(name) ? text : [])),
  ]);
  // The loop also visits the commands that it adds.
  for (const command of commands)
    for (const [, name = ''] of command.matchAll(scriptCall)) commands.add(scripts.get(name) ?? '');
  return [...commands];
}

export function isGeneratorInput(plan: Plan, root: string): (path: string) => boolean {
  const words = new Set(commandsOf(plan, root).flatMap(wordsIn));
  const globs = [...words].filter((word) => /^[\w*./{},-]+$/.test(word) && word.includes('*') && /\w/.test(word));
  const isMatch = globs.length > 0 ? matcher(globs) : () => false;
  return (path) => generatorInput.test(path) || namesOf(path).some((name) => words.has(name) || isMatch(name));
}
