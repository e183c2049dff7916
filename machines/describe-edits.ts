import type { CheckEdits, Ruling } from './comparison.js';

export const describeEdits = ({ listed, count }: CheckEdits = { listed: [], count: 0 }) => [
  ...listed.map(({ file, status }) => `${file} (${status})`),
  ...(count > listed.length ? [`and ${count - listed.length} more`] : []),
];

export const describeAllowed = (rulings: Ruling[] = []) =>
  rulings.flatMap(({ findings, isAllowed, by, why }) =>
    isAllowed ? `${findings.map(({ title }) => title).join('; ')}. Allowed by ${by}${why ? `: ${why}` : '.'}` : [],
  );
