import { mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ifThere, namesIn } from '../files.js';
import type { Repository } from '../git/repository.js';
import { slugOf } from '../names.js';
import type { Claim } from './folder.js';
import { isAlive, jobProcesses } from './processes.js';

// A run's scheduler keeps its own holders of a `lock` apart. These files keep apart those of a repository's other
// runs. They belong to the job, so a lock holds for as long as the job runs, with or without an engine.

export const lockFolders = ({ commonDir }: Repository, names: string[]) =>
  names.map((name) => join(commonDir, 'ashore/.named-locks', slugOf(name)));

/** The entries of a lock's folder, oldest first, after removing those whose job is gone. */
function liveEntries(folder: string): string[] {
  return namesIn(folder)
    .sort()
    .filter((name) => {
      const claim: Claim | undefined = ifThere(() => JSON.parse(readlinkSync(join(folder, name))));
      if (claim && (isAlive(claim) || jobProcesses(claim.mark)().length > 0)) return true;
      rmSync(join(folder, name), { force: true });
      return false;
    });
}

/** Waits for the locks, or until `givesUp`, and returns the function that releases them. Jobs are served in turn. */
export async function takeLocks(
  folders: string[],
  claim: Claim,
  givesUp: () => boolean,
  onWait: (folder: string) => void,
) {
  const entries: string[] = [];
  const add = (path: string) => {
    symlinkSync(JSON.stringify(claim), path);
    entries.push(path);
  };
  // Every job takes its locks in one order, so that two cannot wait for each other.
  for (const folder of [...new Set(folders)].sort()) {
    const [ticket, held] = [`ticket-${Date.now()}-${claim.mark}`, `with-${claim.mark}`];
    mkdirSync(folder, { recursive: true });
    add(join(folder, ticket));
    for (let waits = 0; !givesUp(); waits++) {
      if (liveEntries(folder)[0] === ticket) {
        // An earlier ticket may have been written late, so two jobs can each have been first. Each announces, then looks.
        add(join(folder, held));
        if (liveEntries(folder).every((name) => name === held || name.startsWith('ticket-'))) break;
        rmSync(join(folder, held));
      }
      if (waits === 0) onWait(folder);
      await sleep(100);
    }
  }
  return () => {
    for (const entry of entries) rmSync(entry, { force: true });
  };
}
