/** Pairs each added task with a removed task that has the same `job`, in order. */
export function pairUp<Gone, Fresh>(
  gone: Array<[job: string, Gone]>,
  fresh: Array<[job: string, Fresh]>,
): Array<[Gone, Fresh]> {
  const waiting = new Map<string, Gone[]>();
  for (const [job, each] of gone.toReversed()) waiting.get(job)?.push(each) ?? waiting.set(job, [each]);
  return fresh.flatMap(([job, each]): Array<[Gone, Fresh]> => {
    const partner = waiting.get(job)?.pop();
    return partner === undefined ? [] : [[partner, each]];
  });
}
