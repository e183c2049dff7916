import { digest } from '../../actors/names.js';
import type { CheckList } from '../../machines/check/selection.js';
import type { Store } from '../../persistence/store.js';
import { papers } from '../format.js';

/** The few facts of a run that belong to no machine. They share the machines' journal, and so their batches. */
export class Papers {
  readonly #latest = new Map<string, unknown>();

  constructor(private readonly store: Store) {}

  #get(id: string): unknown {
    return this.#latest.has(id) ? this.#latest.get(id) : this.store.records.get(id)?.data;
  }

  #put(id: string, data: unknown): void {
    if ((this.#get(id) ?? null) === data) return;
    this.#latest.set(id, data);
    this.store.put(id, data);
  }

  get anchor(): string | undefined {
    const commit = this.#get(papers.anchor);
    return typeof commit === 'string' ? commit : undefined;
  }

  set anchor(commit: string) {
    this.#put(papers.anchor, commit);
  }

  warn(about: string, message: string | null): void {
    this.#put(papers.warning + digest(about), message);
  }

  putList(list: CheckList): string {
    const name = digest(list);
    if (!this.#get(papers.list + name)) this.#put(papers.list + name, list);
    return name;
  }

  /** Its name is its digest, so a list that is found needs no other check. */
  list(name: string): CheckList | undefined {
    return this.#get(papers.list + name) as CheckList | undefined;
  }
}
