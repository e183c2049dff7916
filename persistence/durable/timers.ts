import type { AnyActorRef, AnyEventObject, AnyMachineSnapshot } from 'xstate';

export interface Timer {
  id: string | undefined;
  source: AnyActorRef;
  target: AnyActorRef;
  event: AnyEventObject;
  /** The deadline. */
  at: number;
  handle?: NodeJS.Timeout;
}

/** The `after` transitions of a machine's present states: each one's delay, by the type of its event. */
export const aftersOf = ({ _nodes }: AnyMachineSnapshot) =>
  _nodes.flatMap((node) => node.after.map(({ eventType, delay }) => ({ type: eventType, delay })));

/** Takes the place of XState's scheduler, which can find one actor's timers only by going through those of all. */
export class Timers {
  readonly #bySource = new Map<AnyActorRef, Set<Timer>>();

  constructor(private readonly onFire: (source: AnyActorRef) => void) {}

  of(source: AnyActorRef): Iterable<Timer> {
    return this.#bySource.get(source) ?? [];
  }

  /** Of timers that are overdue, the one with the earliest deadline fires first. */
  add(timers: Timer[]): void {
    for (const timer of timers)
      this.#bySource.set(timer.source, (this.#bySource.get(timer.source) ?? new Set()).add(timer));
    for (const timer of timers.toSorted((a, b) => a.at - b.at)) this.#wait(timer);
  }

  /** Waits in stretches, because Node fires a timer of more than 24 days at once, and no timer counts a laptop's sleep. */
  #wait(timer: Timer): void {
    const left = Math.max(0, Math.min(timer.at - Date.now(), 30_000));
    timer.handle = setTimeout(() => (Date.now() < timer.at ? this.#wait(timer) : this.#fire(timer)), left);
  }

  #fire(timer: Timer): void {
    this.#remove(timer);
    this.onFire(timer.source);
    timer.target.send(timer.event);
  }

  #remove(timer: Timer): void {
    clearTimeout(timer.handle);
    this.#bySource.get(timer.source)?.delete(timer);
  }

  schedule(source: AnyActorRef, target: AnyActorRef, event: AnyEventObject, delay: number, id: string | undefined) {
    this.add([{ id, source, target, event, at: Math.min(Date.now() + (delay || 0), Number.MAX_SAFE_INTEGER) }]);
  }

  /** As in XState, only the latest timer with an id is cancelled. */
  cancel(source: AnyActorRef, id: string): void {
    const timer = [...this.of(source)].findLast((each) => each.id === id);
    if (timer) this.#remove(timer);
  }

  cancelAll(source: AnyActorRef): void {
    for (const timer of this.of(source)) clearTimeout(timer.handle);
    this.#bySource.delete(source);
  }

  /** XState does not stop every child with its parent, and a timer would keep the process alive. */
  clear(): void {
    for (const source of this.#bySource.keys()) this.cancelAll(source);
  }
}
