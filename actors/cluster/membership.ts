import { join } from 'node:path';
import { readOwnJson } from '../files.js';

/** Where a run's jobs go. */
export interface Cluster {
  /** The Temporal server, as `host:port`. */
  temporal: string;
  /** A git repository that the coordinator and every worker can fetch from and push to. */
  remote: string;
  /** The silence, in seconds, after which a worker counts as lost. The default is 60. */
  heartbeat?: number;
}

/** What a run keeps of its cluster, so that every later command reaches its jobs there. */
export interface Membership extends Required<Cluster> {
  namespace: string;
  /** Another run, or this one before it was archived, has the same keys but never the same id. */
  id: string;
  seal: string;
  /** New jobs run on this machine again. */
  hasLeft?: boolean;
}

export const membershipFile = (runFolder: string) => join(runFolder, 'cluster.json');
export const readMembership = (runFolder: string) => readOwnJson<Membership>(membershipFile(runFolder));

/** No run can be named `@jobs`, so the remote may even be the coordinator's own repository. */
export const remoteRefsOf = ({ id }: Pick<Membership, 'id'>) => `refs/ashore/@jobs/${id}`;
