import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Agent } from '../../plan/agents.js';
import { isolationOfAgent } from '../../plan/isolation.js';
import type { Plan } from '../../plan/plan.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { findProgram } from '../environment.js';
import { orUndefined, textIfThere } from '../files.js';
import { seatbeltProfile } from './launch/seatbelt.js';
import type { Launcher } from './rules.js';

/** Why no sandbox can start here. */
export interface Obstacle {
  cause: string;
  remedy: string;
}

type Profile = 'strict' | 'open';

/** What the command said if it failed. */
const failureOf = ([program = '', ...args]: string[]) =>
  promisify(execFile)(program, [...args, '/bin/sh', '-c', ':'], { cwd: '/', timeout: 30_000 }).then(
    () => undefined,
    (error) =>
      String(error.stderr ?? '')
        .trim()
        .split('\n')[0] || messageOf(error).split('\n')[0],
  );

function remedyForNamespaces(): string {
  const setting = 'kernel.apparmor_restrict_unprivileged_userns';
  if (orUndefined(() => textIfThere(`/proc/sys/${setting.replace('.', '/')}`))?.trim() === '1')
    return `Ubuntu restricts user namespaces. Allow them: sudo sysctl -w ${setting}=0`;
  return `Allow user namespaces: in a container, start it with --privileged; on Ubuntu, set ${setting}=0.`;
}

async function probeBubblewrap(profile: Profile): Promise<Launcher | Obstacle> {
  const program = findProgram('bwrap');
  if (!program)
    return {
      cause: 'bubblewrap is not installed',
      remedy: 'Install the package bubblewrap, as with: sudo apt install bubblewrap',
    };
  const isRoot = process.getuid?.() === 0;
  // Root needs CAP_SETFCAP to start a sandbox inside. A plain command of root's keeps its power over files.
  const strict = [
    '--unshare-user',
    '--unshare-pid',
    '--cap-drop',
    'ALL',
    ...(isRoot ? ['--cap-add', 'CAP_SETFCAP'] : []),
  ];
  const open = [...(isRoot ? [['--cap-drop', 'CAP_SYS_ADMIN']] : []), ['--unshare-user']];
  const root =
    profile === 'strict' ? ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'] : ['--dev-bind', '/', '/'];
  let failure: string | undefined;
  for (const flags of profile === 'strict' ? [strict] : open) {
    const argv = [program, ...flags];
    const trial = [...argv, ...root];
    failure = await failureOf(trial);
    if (failure !== undefined) continue;
    const allows = async (more: string[]) =>
      profile === 'strict' && (await failureOf([...trial, ...more])) === undefined;
    const [canOverlay, canNest] = await Promise.all([
      allows(['--overlay-src', '/usr/share', '--tmp-overlay', '/usr/share']),
      allows([program, '--unshare-user', '--unshare-pid', '--unshare-net', ...root]),
    ]);
    return { kind: 'bubblewrap', argv, canOverlay, canNest };
  }
  return { cause: `bubblewrap cannot start (${failure})`, remedy: remedyForNamespaces() };
}

async function probeSeatbelt(): Promise<Launcher | Obstacle> {
  const argv = ['/usr/bin/sandbox-exec'];
  const rules = [{ path: '/', access: 'read' } as const, { path: '/opt', access: 'copy' as const, logins: ['trial'] }];
  const failure = await failureOf([...argv, '-p', seatbeltProfile(rules)]);
  if (failure === undefined) return { kind: 'seatbelt', argv, canOverlay: false, canNest: false };
  return { cause: `sandbox-exec cannot start (${failure})`, remedy: 'Run ashore outside any other sandbox.' };
}

const probes = new Map<string, Promise<Launcher | Obstacle>>();

/** Finds out whether a sandbox starts here, by starting one. */
export function probe(profile: Profile): Promise<Launcher | Obstacle> {
  const key = `${profile} ${process.env.PATH}`;
  const found = probes.get(key) ?? (process.platform === 'darwin' ? probeSeatbelt() : probeBubblewrap(profile));
  probes.set(key, found);
  return found;
}

/** Refuses agents that must be confined, if no sandbox can start. */
export async function requireSandbox(plan: Pick<Plan, 'sandbox'>, agents: Agent[]): Promise<void> {
  const agent = agents.find((each) => isolationOfAgent(plan, each).profile === 'strict');
  const found = agent && (await probe('strict'));
  if (!found || 'argv' in found) return;
  // A program that embeds ashore may try again after the remedy.
  probes.clear();
  throw new Refusal(
    'environment',
    `The agent "${agent.name}" needs a sandbox, and ${found.cause}.`,
    `${found.remedy}\nOr let agents do whatever you can: put "sandbox: off" in the plan.`,
  );
}
