import type { Plan } from '../../../../plan/plan.js';

// No one can see what a command does outside its workspace. So only commands whose work is known are ever replaced by a
// copy: those that fill `node_modules` from the manifests, and then run the project's own scripts.

export interface PackageManager {
  name: string;
  verbs: string[];
  /** The project's scripts that an install runs, in order. */
  scripts: string[];
  /** What it writes in `node_modules` once the packages and their scripts are done. */
  receipts: string[];
  /** Its own text files, in which it names the workspace's path, and their folders. It may write them later. */
  pathHolders?: RegExp;
}

const managers: PackageManager[] = [
  {
    name: 'npm',
    verbs: ['ci', 'install', 'i'],
    scripts: ['preinstall', 'postinstall', 'prepublish', 'prepare'],
    receipts: ['.package-lock.json'],
  },
  {
    name: 'pnpm',
    verbs: ['install', 'i'],
    scripts: ['preinstall', 'postinstall', 'prepare'],
    receipts: ['.modules.yaml', '.pnpm/lock.yaml'],
    pathHolders: /(^|\/)node_modules(\/\.bin(\/[^/]+)?|\/\.pnpm(-workspace-state[^/]*)?)?$/,
  },
  {
    name: 'yarn',
    verbs: ['install', ''],
    scripts: ['preinstall', 'postinstall', 'prepublish', 'prepare'],
    receipts: ['.yarn-integrity'],
  },
];

const plainFlag =
  /^--((frozen|pure)-lockfile|no-(audit|fund|progress|package-lock)|(prefer-)?offline|ignore-(scripts|engines)|legacy-peer-deps|non-interactive|silent|quiet|include=\w+|loglevel=\w+)$/;

/** The package manager, if the command is its install and nothing more. */
export function managerOf(command: string): PackageManager | undefined {
  const [program, ...words] = command.trim().split(/ +/);
  const verb = words.filter((word) => !plainFlag.test(word)).join(' ');
  return managers.find(({ name, verbs }) => name === program && verbs.includes(verb));
}

/** The commands of `setup`. A first one such as `npm ci && make` is split in two, so that its install can be copied. */
export function stepsOfSetup({ setup }: Plan): string[] {
  const [, install = '', rest = ''] = /^(.+?) && ((?:[^|;&\n]|&&)+)$/.exec(setup[0] ?? '') ?? [];
  return managerOf(install) ? [install, rest, ...setup.slice(1)] : setup;
}

/** Every script that one of them may run in an install, or that `run` would add to such a script. */
export const installScript = /^((pre|post)*(install|prepare)|(pre|post)*prepublish|dependencies|pnpm:devPreinstall)$/;
