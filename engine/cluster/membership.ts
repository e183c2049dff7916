import { randomUUID } from 'node:crypto';
import { hasHiddenChecks } from '../../actors/checks/hidden.js';
import {
  type Cluster,
  type Membership,
  membershipFile,
  readMembership,
  remoteRefsOf,
} from '../../actors/cluster/membership.js';
import { push, remoteUrlOf } from '../../actors/cluster/remote.js';
import { newSeal } from '../../actors/cluster/seal.js';
import { requireServer, settingsFor } from '../../actors/cluster/temporal.js';
import { replaceJsonDurably } from '../../actors/files.js';
import { Git } from '../../actors/git/git.js';
import type { Plan } from '../../plan/plan.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import type { RunLocation } from '../locate/run-location.js';

const defaultHeartbeat = 60;

/** Whether new jobs go to workers. This call's options decide, or else the stored membership. */
export function isOnCluster({ cluster, folder }: RunLocation): boolean {
  if (cluster !== undefined) return cluster !== null;
  const stored = readMembership(folder);
  return stored !== undefined && !stored.hasLeft;
}

async function membershipOf(location: RunLocation, { temporal, remote, heartbeat }: Cluster): Promise<Membership> {
  const stored = readMembership(location.folder);
  const url = await remoteUrlOf(new Git(location.repository, location.name), remote);
  const { namespace } = await settingsFor('coordinator', { temporal });
  return {
    temporal,
    namespace,
    remote: url,
    heartbeat: heartbeat ?? stored?.heartbeat ?? defaultHeartbeat,
    id: stored?.id ?? randomUUID(),
    seal: stored?.seal ?? newSeal(),
  };
}

/** Refuses a plan whose jobs need something that only this machine has. */
export function requirePortable(plan: Plan, { functions, runner }: RunLocation): void {
  const obstacle =
    (hasHiddenChecks(plan) && 'The plan has "hidden" checks, whose files must stay on this machine') ||
    (Object.keys(plan.repos ?? {}).length > 0 &&
      'The plan has "repos", whose jobs read each other\'s repositories on this machine') ||
    (functions.size > 0 && 'The plan has functions, which run only in this program') ||
    (runner && 'The run has a runner of its own');
  if (obstacle)
    throw new Refusal('plan', `${obstacle}, so it cannot go to a cluster.`, 'Run it here: ashore run --local');
}

/** Throws if the cluster could not run the jobs. It changes nothing. */
export async function requireCluster(location: RunLocation): Promise<void> {
  const membership = location.cluster
    ? await membershipOf(location, location.cluster)
    : readMembership(location.folder);
  if (!membership) return;
  const git = new Git(location.repository, location.name);
  const [large] = await git.fields(['ls-files', '-z', '--', ':(attr:filter=lfs)']);
  if (large !== undefined) {
    const message = `${large} is stored with Git LFS, whose files do not travel to workers.`;
    throw new Refusal('environment', message, 'Run it on this machine: ashore run --local');
  }
  const orHere = location.cluster ? '' : ' To go on without it: ashore run --local';
  await requireServer('coordinator', membership, orHere);
  await push(git, membership.remote, [`HEAD:${remoteRefsOf(membership)}/trial`], ['--dry-run']).catch((error) => {
    throw new Refusal(
      'environment',
      `The remote ${membership.remote} cannot be pushed to: ${messageOf(error)}`,
      `Give --remote a git repository that this machine and every worker can push to.${orHere}`,
    );
  });
}

/** New jobs run locally again. Jobs already on workers are still awaited, unless the cluster is unreachable. */
export async function leaveCluster({ folder }: RunLocation): Promise<void> {
  const stored = readMembership(folder);
  if (stored) await replaceJsonDurably(membershipFile(folder), { ...stored, hasLeft: true } satisfies Membership);
}

/** Stores whether the run uses a cluster. The run's folder must exist, and the caller must hold the lock. */
export async function enrol(location: RunLocation): Promise<void> {
  if (location.cluster === null) await leaveCluster(location);
  if (location.cluster)
    await replaceJsonDurably(membershipFile(location.folder), await membershipOf(location, location.cluster));
}
