export type Mapping = Record<string, unknown>;

export const isMapping = (value: unknown): value is Mapping =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Changes each value of a mapping. Anything else is left as it is. */
export const mapValues = (value: unknown, change: (item: unknown, key: string) => unknown) =>
  isMapping(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, change(item, key)])) : value;
