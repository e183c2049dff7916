import { basename } from 'node:path';
import { awakeTime } from '../../jobs/supervisor/awake-time.js';

/** Kept workspaces expire, because a check list that fails or is stopped never reports its end. */
const keptFor = 60 * 60_000;

/** Which of a clone's workspaces are in use, and which are kept for the next check of a list. */
export class Pool {
  readonly #busy = new Set<string>();
  readonly #kept = new Map<string, { workspace: string; attemptId: string; until: number }>();

  /** `list` names the coordinator's workspace, so a workspace kept for an earlier list of that name is freed. */
  take(list: string, kind: 'work' | 'check', preferred = ''): string {
    this.#kept.delete(list);
    for (const [each, { until }] of this.#kept) if (until < awakeTime()) this.#kept.delete(each);
    const taken = new Set([...this.#busy, ...[...this.#kept.values()].map(({ workspace }) => workspace)]);
    let workspace = basename(preferred);
    for (let number = 1; !new RegExp(`^${kind}-\\d+$`).test(workspace) || taken.has(workspace); number++)
      workspace = `${kind}-${number}`;
    this.#busy.add(workspace);
    return workspace;
  }

  /** Takes the workspace as that attempt left it, if it is still kept. */
  takeAfter(list: string, attemptId: string | undefined): string | undefined {
    const kept = this.#kept.get(list);
    if (!kept || kept.attemptId !== attemptId) return undefined;
    this.#kept.delete(list);
    this.#busy.add(kept.workspace);
    return kept.workspace;
  }

  keep(list: string, workspace: string, attemptId: string): void {
    this.#kept.set(list, { workspace, attemptId, until: awakeTime() + keptFor });
  }

  release(workspace: string): void {
    this.#busy.delete(workspace);
  }
}
