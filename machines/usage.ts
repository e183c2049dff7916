import type { Usage } from './values.js';

export const noUsage: Usage = { usd: 0, tokens: 0, unpriced: 0 };

export const addUsage = (a: Usage, b: Usage): Usage => ({
  // Rounded, so that ten times 0.1 is 1.
  usd: Math.round((a.usd + b.usd) * 1e9) / 1e9,
  tokens: a.tokens + b.tokens,
  unpriced: a.unpriced + b.unpriced,
});
