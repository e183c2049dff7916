import { digest } from '../../actors/names.js';
import type { CheckList } from '../../machines/check/selection.js';
import type { Store } from '../../persistence/store.js';
import { recordIds } from '../format.js';
import type { Settings, SettingsOf } from './settings.js';

export const expectedTipId = (repo: string | undefined) =>
  repo === undefined ? recordIds.expectedTip : `${recordIds.expectedTip}/${repo}`;

/** The few facts of a run that belong to no machine. They share the machines' journal, and so their batches. */
export class RunRecords {
  readonly #latest = new Map<string, unknown>();

  constructor(private readonly store: Store) {}

  /** Only this program writes a paper, and the record has passed its checksum and its migrations. */
  get<Paper>(id: string): Paper | undefined {
    return ((this.#latest.has(id) ? this.#latest.get(id) : this.store.records.get(id)?.data) ?? undefined) as
      | Paper
      | undefined;
  }

  /** Those that were stored under this prefix when the run was opened, oldest first. */
  all<Paper>(prefix: string): Paper[] {
    const records = [...this.store.records.values()]
      .filter(({ id }) => id.startsWith(prefix))
      .sort((a, b) => a.seq - b.seq);
    return records.flatMap(({ id }) => this.get<Paper>(id) ?? []);
  }

  put(id: string, data: unknown, cause?: object): void {
    if ((this.get(id) ?? null) === data) return;
    this.#latest.set(id, data);
    this.store.put(id, data, cause);
  }

  readonly settings: SettingsOf = (task = '') => this.get<Settings>(recordIds.settings + task) ?? {};

  expectedTipIn(repo: string | undefined): string | undefined {
    const commit = this.get(expectedTipId(repo));
    return typeof commit === 'string' ? commit : undefined;
  }

  setExpectedTip(repo: string | undefined, commit: string): void {
    this.put(expectedTipId(repo), commit);
  }

  warn(about: string, message: string | null): void {
    this.put(recordIds.warning + digest(about), message);
  }

  putList(list: CheckList): string {
    const name = digest(list);
    if (!this.get(recordIds.list + name)) this.put(recordIds.list + name, list);
    return name;
  }

  list(name: string): CheckList | undefined {
    return this.get<CheckList>(recordIds.list + name);
  }
}
