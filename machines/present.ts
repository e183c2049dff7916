/** Asserts what the chart guarantees: every path to the present state has set this value. */
export function present<Value>(value: Value | null | undefined): Value {
  if (value === null || value === undefined) throw new Error('A state was entered without a value that it needs.');
  return value;
}
