import { join } from 'node:path';
import { readDispatch } from '../../actors/cluster/dispatch.js';
import { readMembership, remoteRefsOf } from '../../actors/cluster/membership.js';
import { deleteRefs, refsUnder } from '../../actors/cluster/remote.js';
import { Git } from '../../actors/git/git.js';
import { readEnd } from '../../actors/jobs/folder.js';
import { messageOf } from '../../plan/refusal.js';
import type { RunLocation } from '../locate/run-location.js';

/** Removes the run's refs from the cluster's remote, except those of running jobs. */
export async function cleanRemote(location: RunLocation, dryRun = false) {
  const membership = readMembership(location.folder);
  if (!membership) return { removed: [], warnings: [] };
  const { remote } = membership;
  const prefix = remoteRefsOf(membership);
  const isFinished = (ref: string) => {
    const folder = join(location.folder, 'jobs', ref.slice(prefix.length), '..');
    return !readDispatch(folder) || readEnd(folder) !== undefined;
  };
  try {
    const git = new Git(location.repository, location.name);
    const refs = (await refsUnder(git, remote, prefix)).filter(isFinished);
    if (!dryRun) await deleteRefs(git, remote, refs);
    return {
      removed: refs.length > 0 ? [{ kind: 'refs' as const, path: `${prefix}/ of ${remote}`, bytes: 0 }] : [],
      warnings: [],
    };
  } catch (error) {
    return { removed: [], warnings: [`${prefix}/ could not be removed from ${remote}: ${messageOf(error)}`] };
  }
}
