import { appendFileSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { orUndefined } from '../../files.js';

export type Environment = Record<string, string>;

/** The user's folders, as a job with this environment finds them. */
export function foldersIn(env: Environment) {
  const home = env.HOME || homedir();
  return {
    home,
    config: env.XDG_CONFIG_HOME || join(home, '.config'),
    cache: env.XDG_CACHE_HOME || join(home, '.cache'),
    data: env.XDG_DATA_HOME || join(home, '.local/share'),
    state: env.XDG_STATE_HOME || join(home, '.local/state'),
  };
}

/** Makes a folder if it is missing, since only a path that exists can be opened to a job. */
export function made(path: string): string {
  orUndefined(() => mkdirSync(path, { recursive: true }));
  return path;
}

/** Whether a path that does not exist is meant as a file. */
export const looksLikeFile = (path: string) =>
  /(\/\.\w*(rc|history)|\.(json|ya?ml|toml|ini|conf|cfg|log|txt|db|sqlite3?|lock|pid))$/.test(path);

export function madeEmpty(file: string): string {
  made(dirname(file));
  orUndefined(() => appendFileSync(file, ''));
  return file;
}
