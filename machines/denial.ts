import type { Denial } from './values.js';

export type { Denial };

export const describeDenial = ({ what, allow }: Denial) =>
  `The sandbox denied ${what}. To allow it, add to the plan: ${allow}`;
