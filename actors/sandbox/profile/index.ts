import { existsSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import type { Isolation } from '../../../plan/isolation.js';
import { realPath } from '../../files.js';
import { inOrder, isAtOrBelow, type Rule, ruleAt } from '../rules.js';
import { credentialRules, socketRules, variablesToWithhold } from './credentials.js';
import { type Environment, foldersIn, looksLikeFile, made, madeEmpty } from './home.js';
import { type AgentProgram, needsOf, otherLogins } from './programs.js';
import { pnpmStoreIn, toolchainRules } from './toolchains.js';

/** What the rules for one job are made from. */
export interface Situation {
  isolation: Isolation;
  env: Environment;
  workspace: string;
  /** Set for an executor or a reviewer, which finds its packet there and writes its result. */
  jobFolder?: string;
  /** The folder of all the run's jobs, whose logs a finding may name. */
  jobsRoot: string;
  /** Where the files of `hidden` checks can be found: their folders, and other workspaces. */
  hidden: string[];
  /** ashore's files for the workspace, which a job must still find. */
  ownFolder: string;
  /** The folder with every run's workspaces. */
  ashoreHome: string;
  /** The user's checkouts, this repository's first. */
  checkouts: string[];
  gitDirs: string[];
  /** The folders of remotes that are on this machine. */
  remotes: string[];
  /** What `link` shares from the checkout. */
  links: string[];
  /** Files with credentials for git, and what a job finds there instead. */
  secretFiles: Array<{ path: string; text: string }>;
  /** The user's `.env` files that the plan does not give to jobs. */
  envFiles: string[];
  program?: AgentProgram;
  /** The job must only read its workspace, and cannot be relied on to ask before it writes. */
  isReadOnly?: boolean;
  /** Set for `setup` on manifests that no task under way has changed. `user`: nor has any task landed. */
  trust?: 'manifests' | 'user';
}

export interface Profile {
  rules: Rule[];
  withheld: string[];
  /** Variables to add. */
  env: Environment;
}

const all = (access: 'write' | 'read' | 'private' | 'hidden', paths: string[]) =>
  paths.map((path): Rule => ({ path, access }));

/** Where the supervisor keeps the copies that jobs get. */
export const scratchIn = (ashoreHome: string) => join(ashoreHome, 'copies');

const recordsIn = (gitDirs: string[]) => gitDirs.map((gitDir) => join(gitDir, 'ashore'));

function openProfile({ ashoreHome, checkouts, gitDirs, links, jobFolder, jobsRoot, hidden }: Situation): Profile {
  const rules = [
    ...all('write', ['/']),
    ...all('read', [ashoreHome, ...checkouts, ...gitDirs]),
    // The logs of hidden checks are there, those of archived runs too.
    ...(hidden.length > 0 ? [...all('hidden', recordsIn(gitDirs)), ...all('read', [jobsRoot])] : []),
    ...all('write', [...links, ...(jobFolder ? [jobFolder] : [])]),
  ];
  return { rules, withheld: [], env: {} };
}

function strictProfile(situation: Situation): Profile {
  const { env, workspace, ashoreHome, checkouts, gitDirs, jobFolder, program, trust } = situation;
  const temporary = [...new Set(['/tmp', '/var/tmp', env.TMPDIR || '/tmp'].map(realPath))];
  const needs = program && needsOf(program, env, ashoreHome);
  const given = needs?.credentials ?? [];
  // Any of these may lie among temporary files, and must not be writable for that.
  const programFolders = (env.PATH ?? '')
    .split(delimiter)
    .filter((path) => isAbsolute(path) && !temporary.includes(path));
  const guarded = [foldersIn(env).home, ashoreHome, ...checkouts, ...gitDirs, ...situation.remotes, ...programFolders];
  const secrets = [
    ...credentialRules(env, given),
    ...all('hidden', situation.envFiles),
    ...situation.secretFiles.map((file): Rule => ({ ...file, access: 'hidden' })),
  ];
  const rules: Rule[] = [
    ...all('read', ['/']),
    ...all('write', temporary),
    ...all('read', guarded),
    ...toolchainRules(env, workspace, trust === 'user'),
    ...socketRules(env, temporary, trust ? ['keychain'] : given),
    ...(trust ? all('read', env.SSH_AUTH_SOCK ? [env.SSH_AUTH_SOCK] : []) : secrets),
    ...otherLogins(program?.name, env),
    ...(needs?.rules ?? []),
    ...all('private', situation.links),
    // The engine's socket and the inspector's token are there.
    ...all('hidden', [made(scratchIn(ashoreHome)), ...recordsIn(gitDirs)]),
    ...all('read', [situation.jobsRoot]),
    // The job's folder also holds the supervisor's record of it, which the job must not forge.
    ...(jobFolder ? [{ path: jobFolder, access: 'copy' as const, returns: ['result.json'] }] : []),
  ];
  const withheld = trust ? [] : variablesToWithhold(env, given).filter((name) => !needs?.settings.includes(name));
  return { rules, withheld, env: needs?.env ?? {} };
}

/** Applies the plan's `write` and `read`. A `write` lifts no protection below it, such as that of ~/.ssh below ~. */
function withGrants(rules: Rule[], { isolation, env, checkouts }: Situation): Rule[] {
  const pathOf = (written: string) =>
    realPath(resolve(checkouts[0] ?? '/', written.replace(/^(~|\$HOME)(?=\/|$)/, foldersIn(env).home)));
  const [readable, writable] = [isolation.read.map(pathOf), isolation.write.map(pathOf)];
  const shown = readable.filter((path) => ['hidden', 'empty'].includes(ruleAt(rules, path)?.access ?? ''));
  const granted = [
    ...all('read', shown),
    ...all(
      'write',
      writable.map((path) =>
        existsSync(path) || path.endsWith('.sock') ? path : looksLikeFile(path) ? madeEmpty(path) : made(path),
      ),
    ),
  ];
  return inOrder([...rules, ...granted.filter(({ path }) => existsSync(path))]);
}

export function profileOf(situation: Situation): Profile {
  const { isolation, workspace, hidden, ownFolder, isReadOnly } = situation;
  const { rules, withheld, env } = (isolation.profile === 'strict' ? strictProfile : openProfile)(situation);
  const hiding = hidden.length > 0 ? [...all('hidden', hidden), ...all('read', [ownFolder])] : [];
  const real = [...rules, ...hiding, ...all(isReadOnly ? 'read' : 'write', [workspace])].flatMap((rule) =>
    existsSync(rule.path) ? { ...rule, path: realPath(rule.path) } : [],
  );
  const grantsDocker = isolation.write.some((path) => /(docker|podman)\.sock$/.test(path));
  const kept = [...isolation.env, ...(grantsDocker ? ['DOCKER_HOST'] : [])];
  return {
    rules: withGrants(inOrder(real), situation),
    withheld: withheld.filter((name) => !kept.includes(name)),
    env: { ...env, ...pnpmStoreIn(situation.env, workspace) },
  };
}

/** Drops the rules that say what the rule above them already says, since each costs a mount. */
export const withoutRepeats = (rules: Rule[]) =>
  rules.filter(({ path, access }) => {
    const above = path === '/' ? undefined : ruleAt(rules, dirname(path));
    // A confined job has a /dev of its own, so the rule for / does not show what lies in /dev/shm.
    if (above?.path === '/' && isAtOrBelow(path, '/dev')) return true;
    return !(above?.access === access && (access === 'read' || access === 'write'));
  });
