import type { BegunMove } from '../../actors/delivery/checkout.js';
import type { PullNote } from '../../actors/delivery/notes.js';
import { foreignAfter } from '../../actors/git/branch/foreign.js';
import { digest } from '../../actors/names.js';
import type { CheckList } from '../../machines/check/selection.js';
import type { Backoff } from '../../machines/fault.js';
import type { Store } from '../../persistence/store.js';
import type { Charge } from '../budget/spend.js';
import type { Settled } from '../delivery/settle.js';
import { type Edit, type Notice, recordIds, repoSuffix, type StoredOutage } from '../format.js';
import type { Pace } from '../read/estimate.js';
import type { Listing } from '../source/listings.js';
import type { Settings, SettingsOf } from './settings.js';

interface Types extends Record<keyof typeof recordIds, unknown> {
  expectedTip: string;
  list: CheckList;
  warning: string;
  spend: Charge;
  limit: Backoff;
  edit: Edit;
  notice: Notice;
  settings: Settings;
  move: BegunMove;
  pull: PullNote;
  arrival: Settled['arrivals'][number];
  entry: Listing;
  outage: StoredOutage;
  lack: { task: string; functions: string[] };
  pace: Pace;
  looked: { refs: Record<string, string | null> };
}

/** The facts of a run that belong to no machine. They share the machines' journal, and so their batches. */
export class RunRecords {
  readonly #latest = new Map<string, unknown>();
  #lastTicket: number | undefined;

  constructor(private readonly store: Store) {}

  /** Only this program writes a record, and the record has passed its checksum and its migrations. */
  get<Kind extends keyof Types>(kind: Kind, name = ''): Types[Kind] | undefined {
    const id = recordIds[kind] + name;
    const data = this.#latest.has(id) ? this.#latest.get(id) : this.store.records.get(id)?.data;
    return (data ?? undefined) as Types[Kind] | undefined;
  }

  /** The records of this kind that are on disk, oldest first. */
  all<Kind extends keyof Types>(kind: Kind): Array<Types[Kind]> {
    const stored = [...this.store.records.values()].filter(({ id }) => id.startsWith(recordIds[kind]));
    return stored
      .sort((a, b) => a.seq - b.seq)
      .flatMap(({ id }) => this.get(kind, id.slice(recordIds[kind].length)) ?? []);
  }

  /** Null deletes the record. */
  put<Kind extends keyof Types>(kind: Kind, name: string, data: Types[Kind] | null, cause?: object): void {
    if ((this.get(kind, name) ?? null) === data) return;
    this.#latest.set(recordIds[kind] + name, data);
    this.store.put(recordIds[kind] + name, data, cause);
  }

  /** Drops a record from memory and from the checkpoint, until it is put again. The journal keeps its history. */
  forget(kind: keyof Types, name: string): void {
    this.#latest.delete(recordIds[kind] + name);
    this.store.forget(recordIds[kind] + name);
  }

  /** A number past every record's. A name made from it is new even if a snapshot was lost. */
  nextTicket(): number {
    this.#lastTicket ??= [...this.store.records.values()].reduce((most, { seq }) => Math.max(most, seq), 0);
    return ++this.#lastTicket;
  }

  readonly settings: SettingsOf = (task = '') => this.get('settings', task) ?? {};

  expectedTipIn(repo: string | undefined): string | undefined {
    return this.get('expectedTip', repoSuffix(repo));
  }

  setExpectedTip(repo: string | undefined, commit: string): void {
    this.put('expectedTip', repoSuffix(repo), commit);
  }

  /** Whether the last look at the branch found commits of someone else's on top. */
  hasForeignTip(repo: string | undefined): boolean {
    const about = [repo ?? [], foreignAfter(this.expectedTipIn(repo) ?? '')].flat().join(' ');
    return this.get('warning', digest(about)) !== undefined;
  }

  /** Null withdraws the warning. */
  warn(about: string, message: string | null): void {
    this.put('warning', digest(about), message);
  }

  /** Stores a list of checks once, and returns its name. */
  putList(list: CheckList): string {
    const name = digest(list);
    if (!this.get('list', name)) this.put('list', name, list);
    return name;
  }
}
