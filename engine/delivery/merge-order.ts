import type { DeliveryContext } from '../../machines/delivery/context.js';
import { is } from '../../machines/tags.js';
import type { State } from '../runtime/machine-set.js';

interface Place {
  ticket: number;
  repo: string | undefined;
}

/**
 * The pull requests that `deliver: auto` is about to merge, in order. Each merge moves the base and outdates the rest,
 * so only the first of each repository is brought up to date. A push of another would restart its checks for nothing.
 */
export class MergeOrder {
  readonly #places = new Map<string, Place>();
  /**
   * When each delivery last left the line unmerged. It rejoins at the back, so that it is not pushed after every merge.
   */
  readonly #setbacks = new Map<string, number>();
  #lastSetback = 0;

  /** Hears each change of a delivery. A deleted delivery has no state. */
  note(name: string, repo: string | undefined, state: State<DeliveryContext> | undefined): void {
    const context = state?.context;
    const isMergeable = context?.published && !is(state, 'pastMerging');
    if (is(state, 'answering') || (is(state, 'obstructed') && !context?.obstacle?.isBrief)) this.setBack(name);
    else if (isMergeable) this.#places.set(name, { ticket: context.ticket, repo });
    else this.#places.delete(name);
  }

  /** Lets the others pass, until this one has news. */
  setBack(name: string): void {
    this.#places.delete(name);
    this.#setbacks.set(name, ++this.#lastSetback);
  }

  /** The deliveries that must wait for another. A delivery that is not `isWanted` holds up nobody. */
  behind(isWanted: (name: string) => boolean): Set<string> {
    const setbackOf = (name: string) => this.#setbacks.get(name) ?? 0;
    const inOrder = [...this.#places]
      .filter(([name]) => isWanted(name))
      .sort(([a, first], [b, second]) => setbackOf(a) - setbackOf(b) || first.ticket - second.ticket);
    const firsts = new Map(inOrder.toReversed().map(([name, { repo }]) => [repo, name]));
    return new Set(inOrder.flatMap(([name, { repo }]) => (firsts.get(repo) === name ? [] : name)));
  }
}
