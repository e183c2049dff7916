import { errorCode } from '../../persistence/disk.js';
import { type Lock, type Tenure, takeLock } from '../../persistence/lock.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import type { RunLocation } from '../locate/run-location.js';
import { completeArchiving } from './archive.js';

/** The folders of the runs whose locks this process holds. */
const heldHere = new Set<string>();

/** Holds the run's lock while `use` runs. Only its holder may write to the run. */
export async function withLock<Result>(
  location: RunLocation,
  tenure: Tenure,
  use: (lock: Lock) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  if (location.archive)
    throw new Refusal(
      'usage',
      `The run ${location.archive.id} is archived, and can only be read.`,
      `See it: ashore history${location.origin.detected ? '    Start another: ashore do <prompt>    Or write a plan: ashore init' : ''}`,
    );
  try {
    const lock = await takeLock(location.locks, tenure, undefined, signal);
    if (!lock && heldHere.has(location.folder))
      throw new Refusal(
        'busy',
        `This process is running "${location.name}" already.`,
        'Await that call first, or end it with close().',
      );
    if (!lock)
      throw new Refusal(
        'busy',
        `Another process is running "${location.name}".`,
        'Watch it: ashore status    Stop it: ashore stop',
      );
    heldHere.add(location.folder);
    try {
      await completeArchiving(location);
      return await use(lock);
    } finally {
      heldHere.delete(location.folder);
      await lock.release();
    }
  } catch (error) {
    if (!['ENOSPC', 'EDQUOT', 'EFBIG', 'EROFS', 'EACCES', 'EIO'].includes(String(errorCode(error)))) throw error;
    const remedy = 'Nothing is lost. Make room on the disk, or make it writable, then: ashore run';
    throw new Refusal(
      'environment',
      `The run's state cannot be written to ${location.folder}: ${messageOf(error)}`,
      remedy,
    );
  }
}
