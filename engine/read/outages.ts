import type { View } from './model.js';
import type { OutageStatus } from './types.js';

const leads = { network: 'The network is down', 'rate-limit': 'A rate limit holds', login: 'The login has expired' };

const timeOf = (ms: number) => new Date(ms).toISOString();

/** The oldest outage of each kind. The forge, the source and the base usually fail together. */
export function outagesIn({ outages }: View): OutageStatus[] {
  const oldest = new Map([...outages.values()].sort((a, b) => b.since - a.since).map((each) => [each.kind, each]));
  return [...oldest.values()].map(({ since, until, ...words }) => ({
    ...words,
    since: timeOf(since),
    until: until === undefined ? undefined : timeOf(until),
  }));
}

export function describeOutage({ kind, message, remedy, since, until }: OutageStatus): string {
  const next = kind === 'login' ? ` ${remedy.replace(/ +Then: ashore run$/, '')}` : '';
  return `${leads[kind]} ${until ? `until ${until}` : `as of ${since}`}: ${message}${next}`;
}
