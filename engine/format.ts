import { machineOf, ownerOf } from '../machines/keys.js';
import type { OutageKind } from '../machines/values.js';
import type { Format } from '../persistence/format.js';
import { summariseList, summariseSnapshot } from './read/summary.js';

/**
 * The format of a run's stored state. A change to a machine's states or context that an old snapshot could not
 * follow needs a migration here, which raises the version, and a fixture of the version before it. A migration is
 * also given the summaries that compaction has made.
 */
export const format: Format = {
  migrations: [
    // Version 2 has segments, which a reader of version 1 would take for a journal that was cut. No record differs.
    (data) => data,
  ],
  history: {
    summarise(record) {
      if (record.id === recordIds.pace) return undefined;
      return record.id.startsWith(recordIds.list) ? summariseList(record) : summariseSnapshot(record);
    },
    topicOf(id) {
      const machine = machineOf(id);
      return machine ? ownerOf(machine.name) : id.startsWith(recordIds.list) ? id : '';
    },
  },
};

/** The ids of the records that are not snapshots. Those that end in a slash are prefixes. */
export const recordIds = {
  /** The latest commit that the run put on its branch. */
  expectedTip: 'anchor',
  /** A list of checks, by its digest. */
  list: 'list/',
  warning: 'warning/',
  /** What a job spent, by its key. */
  spend: 'spend/',
  /** A usage limit, by agent. */
  limit: 'limit/',
  /** The latest change of plan that the run took up. */
  edit: 'edit',
  /** What `notify` is told of, while a person is needed for it. */
  notice: 'notice/',
  /** From `set`, by task, or with no name for the run. */
  settings: 'settings/',
  /** What `finish` is doing to the base, and the pull request of `finish --pr`. Both by repository. */
  move: 'move/',
  pull: 'pull/',
  /** Tasks that the base has gained, by the base's commit. */
  arrival: 'arrival/',
  /** Where the base's refs stood when git was last asked which tasks are done. */
  looked: 'looked',
  /** What the plan's source has asked for, by task. */
  entry: 'entry/',
  /** Why the forge, the source or a base cannot be reached. */
  outage: 'outage/',
  /** The functions that a task waits for, by task. */
  lack: 'lack/',
  /** How long tasks take, for the estimate in `status`. */
  pace: 'pace',
};

export const repoSuffix = (repo: string | undefined) => (repo === undefined ? '' : `/${repo}`);

export interface Edit {
  /** A digest of the plan before and after. */
  versions: string;
  /** Where the run's machine stood. */
  path: string;
  changes: string[];
}

export interface StoredOutage {
  kind: OutageKind;
  message: string;
  remedy: string;
  since: number;
  until?: number;
}

/** A call of `notify`. It is stored before it is sent and kept while its need lasts, so a crash cannot lose it. */
export interface Notice {
  id: string;
  body: { key: string };
  isSent: boolean;
}
