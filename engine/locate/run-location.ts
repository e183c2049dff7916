import { statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { orUndefined, readOwnJson } from '../../actors/files.js';
import type { Repository } from '../../actors/git/repository.js';
import type { Plan } from '../../plan/plan.js';
import type { Embedding } from '../embedding.js';
import type { Functions } from '../runtime/functions.js';
import type { PlanOptions } from './plan-file.js';
import { storedPlan } from './stored-plan.js';

/** The keys mean what they do in an `Origin`. `text` is null if the file cannot be read. */
export interface ExtendedFile {
  source: string;
  text: string | null;
  head?: string;
}

/** What a run remembers of where it came from. */
export interface Origin {
  /** The plan file: from the repository's root if it is inside. It is null for a plan that was an object. */
  source: string | null;
  /**
   * A digest of that file's text, the extended files and the added tasks. By it a reader finds the run without parsing
   * the plan.
   */
  text: string | null;
  /** The digest of the plan file alone, if `text` covers more. */
  ownText?: string;
  /** The files that the plan extends, nearest first. */
  extended?: ExtendedFile[];
  /** What `init` would have written. It stands in for the plan file until that is created. */
  detected?: object;
  /** Fixed when the run starts, so that a changed XDG_STATE_HOME does not strand its worktrees. */
  stateHome: string;
  /** The commit that was checked out beside the plan file when the run took its version. */
  head?: string;
  /** The run was started with `--fresh`, and so repeats what earlier runs have delivered. */
  isFresh?: boolean;
}

/** A plan file's absolute path, as the `source` of an origin in this checkout. */
export const sourceFrom = (root: string, path: string) =>
  relative(root, path).startsWith('../') ? path : relative(root, path);

export const originFile = 'origin.json';
export const addedFile = 'added.json';

/** The plan file and the files that it extends. */
export const sourcesOf = ({ source, extended = [] }: Pick<Origin, 'source' | 'extended'>) => [
  ...(source === null ? [] : [source]),
  ...extended.map((file) => file.source),
];

/** Where a run is, or would be. */
export interface RunLocation
  extends Pick<Embedding, 'store' | 'runner' | 'forge'>,
    Pick<PlanOptions, 'cluster' | 'promptFiles'> {
  functions: Functions;
  repository: Repository;
  name: string;
  folder: string;
  /** Where the paths in `repos` are taken from. */
  planFolder: string;
  /** Outside the run's folder, which can be archived. */
  locks: string;
  /** The origin of the plan that was asked for. The run's own may differ. */
  origin: Origin;
  /** Whether that plan is the one that the run last worked from, as far as its file shows. */
  isUnchanged: boolean;
  /** A digest of everything that decides the result of `plan`, if that is known without parsing. */
  reading?: string;
  /** Reads the plan that was asked for. */
  plan(): Promise<Plan>;
  /** The plan is in a YAML or JSON file, and is no other tool's task list. */
  isEditable?: boolean;
  /** The run was made from an object that this caller does not have, so `plan` returns the stored version. */
  lacksObject?: boolean;
  /** Set if the run is archived, and so is only read. */
  archive?: { id: string; at: number; state: 'finished' | 'aborted' };
  /** Git put this version there, so its `budget` may lower a cap that a person has set, and may not raise it. */
  isFromGit?: boolean;
  /** Set if git put a version in the file that the run holds back. `plan` then returns the run's own version. */
  held?: { location: RunLocation; warning: string };
}

/** Changes when one of the plan's files is saved, and when a task is added to the run. */
export function stampOf({ origin, repository, folder, promptFiles = new Set() }: RunLocation): string {
  const paths = [
    ...sourcesOf(origin).map((source) => resolve(repository.root, source)),
    join(folder, addedFile),
    ...promptFiles,
  ];
  const stats = paths.map((path) => orUndefined(() => statSync(path, { throwIfNoEntry: false })));
  return stats.map((each) => `${each?.ino} ${each?.size} ${each?.mtimeMs}`).join();
}

export const storedOrigin = (folder: string) => readOwnJson<Origin>(join(folder, originFile));

/** The location for `run --fresh`, which takes the plan file as it is, and repeats what earlier runs have delivered. */
export function asFresh(found: RunLocation): RunLocation {
  const location = found.held?.location ?? found;
  return { ...location, origin: { ...location.origin, isFresh: true } };
}

/** The location with the version that the run works from, which has the agent that `run --agent` gave it. */
export function asStored(location: RunLocation): RunLocation {
  const stored = location.isUnchanged ? storedPlan(location.folder) : undefined;
  return stored ? { ...location, plan: async () => stored } : location;
}
