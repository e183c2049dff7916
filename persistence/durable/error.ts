/**
 * `busy`: another owner has the folder. `newer`: it was written with more migrations than were given. `damaged`: records
 * were lost. `misfit`: a snapshot and its machine do not match. `unstorable`: a machine holds what could not be restored.
 * `missing`: there is nothing to resume.
 */
export type DurableErrorKind = 'busy' | 'newer' | 'damaged' | 'misfit' | 'unstorable' | 'missing' | 'closed';

/** The stored data is unchanged. The message says what to do. */
export class DurableError extends Error {
  override readonly name = 'DurableError';

  constructor(
    readonly kind: DurableErrorKind,
    message: string,
  ) {
    super(message);
  }
}

export const unstorable = (what: string, remedy: string) =>
  new DurableError('unstorable', `${what}, which could not be restored. ${remedy}`);
