import type { Plan } from '../../plan/plan.js';
import { isException, matcher } from '../globs.js';

/** The commands that make these `generated` files, or with no `paths` all of them, and the files that those commands own. */
export function generatorsOf({ generated }: Plan, paths: string[]) {
  const rules = Object.entries(generated).filter(([pattern]) => !isException(pattern));
  const isWanted = (pattern: string) => paths.length === 0 || paths.some(matcher([pattern]));
  const commands = [...new Set(rules.filter(([pattern]) => isWanted(pattern)).map(([, command]) => command))];
  const isOwned = matcher(rules.filter(([, command]) => commands.includes(command)).map(([pattern]) => pattern));
  const exceptions = Object.keys(generated).filter(isException);
  const isExcepted = matcher(exceptions.map((pattern) => pattern.slice(1)));
  return { commands, isMade: (path: string) => isOwned(path) && !isExcepted(path) };
}
