import { join } from 'node:path';
import { readOwnJson } from '../files.js';

export interface Cluster {
  /** The Temporal server, as `host:port`. */
  temporal: string;
  /** A git repository that the coordinator and every worker can fetch from and push to. */
  remote: string;
  /** The silence, in seconds, after which a worker counts as lost. The default is 60. */
  heartbeat?: number;
}

/** A run's stored cluster settings, so that every later command can reach its jobs. */
export interface Membership extends Required<Cluster> {
  namespace: string;
  /** Unique to this run. Job keys are not: another run, or an archived one, has the same keys. */
  id: string;
  seal: string;
  /** New jobs run on this machine again. */
  hasLeft?: boolean;
}

export const membershipFile = (runFolder: string) => join(runFolder, 'cluster.json');
export const readMembership = (runFolder: string) => readOwnJson<Membership>(membershipFile(runFolder));

/** No run can be named `@jobs`, so the remote may even be the coordinator's own repository. */
export const remoteRefsOf = ({ id }: Pick<Membership, 'id'>) => `refs/ashore/@jobs/${id}`;
