import { z } from 'zod';
import type { DeliveryInput } from '../delivery/context.js';

export interface FinishOptions {
  /** Push, and open a pull request, in place of moving the local base. */
  pr?: boolean;
  /** With `pr`: have GitHub merge it, now or as soon as its rules allow. */
  autoMerge?: boolean;
  /** The branch to deliver to, in place of the run's base. */
  into?: string;
  /** Deliver what has landed, and keep the run. */
  landed?: boolean;
  /** Give the base a linear history, or one commit. */
  rebase?: boolean;
  squash?: boolean;
}

/** What became of the work in one repository. */
export interface Arrival {
  /** A name from the plan's `repos`. The home repository has none. */
  repo?: string;
  /** Such as `main`, or `origin/main`. */
  base: string;
  /**
   * `merged`: the base has the work. `open`: it is in a pull request. `waiting`: a person must act first.
   * `conflict`, `failed`: it cannot be merged, or a check fails on the result. `ready`: another repository held it up.
   */
  outcome: 'merged' | 'open' | 'waiting' | 'conflict' | 'failed' | 'ready';
  message: string;
  remedy?: string;
  url?: string;
  /** The commit that was put on the base or pushed, and its tree, on which `commands` passed. */
  checked?: { commit: string; tree: string; commands: string[] };
  conflicts?: string[];
  evidence?: string;
}

export interface Finishing {
  name: string;
  /**
   * `finished`: all work is in its base, and the run is archived. `delivered`: what had landed is, and the run is kept.
   * `blocked`, `stopped`: nothing was changed.
   */
  state: 'finished' | 'delivered' | 'open' | 'waiting' | 'blocked' | 'stopped';
  arrivals: Arrival[];
}

/** One repository's part of a `finish`. While its arrival is `ready`, its delivery has further to go. */
export interface FinishPart {
  /** The tip of its integration branch. */
  tip: string;
  arrival: Arrival;
  delivery?: Pick<DeliveryInput, 'branch' | 'whole'>;
}

export interface FinishContext {
  name: string;
  step: number;
  options: FinishOptions;
  parts: FinishPart[];
}

/** A stored `finish` is shown, but never resumed, so little of it is checked. */
export const finishContext = z.custom<FinishContext>((value) => typeof Reflect.get(Object(value), 'step') === 'number');
