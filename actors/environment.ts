import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { orUndefined } from './files.js';

/** Variables that a caller such as a git hook may have set. They would point every git command at the user's checkout. */
const repositoryLocal =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|NAMESPACE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|IMPLICIT_WORK_TREE|GRAFT_FILE|ATTR_SOURCE|SHALLOW_FILE|\w+_PATHSPECS)$/;

/** Our own environment, less what would mislead a child that works somewhere else. */
export function childEnvironment(): Record<string, string> {
  const entries = Object.entries(process.env).flatMap(([name, value]) =>
    value === undefined || repositoryLocal.test(name) || name === 'PWD' || name === 'OLDPWD' ? [] : [[name, value]],
  );
  return { ...Object.fromEntries(entries), GIT_EDITOR: 'true', GIT_TERMINAL_PROMPT: '0' };
}

function isProgram(path: string): boolean {
  accessSync(path, constants.X_OK);
  return statSync(path).isFile();
}

export const findProgram = (program: string) =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => resolve(folder, program))
    .find((path) => existsSync(path) && orUndefined(() => isProgram(path)));

export const isOnPath = (program: string) => findProgram(program) !== undefined;

/** A variable that is empty, `0` or `false` turns nothing on. */
export const isSetIn = (env: Record<string, string | undefined>, name: string) =>
  !/^(0|false|)$/i.test(env[name] ?? '');
