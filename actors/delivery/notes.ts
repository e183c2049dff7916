import type { BegunMove } from './checkout.js';
import type { Arrived } from './shared-work.js';

/** What `finish --pr` keeps of its pull request, from one `finish` to the next. It is stored before anything is pushed. */
export interface PullNote {
  base: string;
  branch: string;
  /** Pull requests up to this number were for an earlier branch of the same name. */
  after: number;
  url?: string;
  /** The tip of the integration branch that it was last given, the tree that was checked then, and when it was pushed. */
  pushed?: { tip: string; tree: string; at?: number };
}

interface Note<Value> {
  read(): Value | undefined;
  /** Resolves once the note is on disk. */
  write(value: Value | null): Promise<void>;
}

/** What the engine tells the actors of `finish` about one repository. */
export interface FinishNotes {
  pull: Note<PullNote>;
  /** The move of the local base that is under way, which the next `finish` completes if this one is killed. */
  move: Note<BegunMove>;
  /** Commits whose work the base is known to have. */
  arrived: Arrived[];
  /** Tasks of earlier runs whose trailers the base has lost. */
  unmarked: string[];
  /** Tasks' pull requests that are not known to be merged. One that a revert withdrew is not `isAwaited`. */
  unsettled: Array<{ branch: string; number?: number; commit: string; isAwaited: boolean }>;
}

export type WithNotes<Input> = Input & { notes: FinishNotes | undefined };
