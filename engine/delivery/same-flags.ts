import type { Finishing, FinishOptions } from '../../machines/finish/context.js';
import { Refusal } from '../../plan/refusal.js';

/** Has each remedy repeat the flags that were given. Plain `finish` would archive the run, or give another history. */
export async function withSameFlags(options: FinishOptions, finishing: Promise<Finishing>): Promise<Finishing> {
  const given = (['landed', 'rebase', 'squash'] as const).filter((flag) => options[flag]);
  const repeated = (remedy: string) =>
    remedy.replace(/ashore finish( --landed)?/g, (found, landed) =>
      [found, ...given.flatMap((flag) => (landed && flag === 'landed' ? [] : `--${flag}`))].join(' '),
    );
  try {
    const { arrivals, ...rest } = await finishing;
    return {
      ...rest,
      arrivals: arrivals.map((each) => (each.remedy ? { ...each, remedy: repeated(each.remedy) } : each)),
    };
  } catch (error) {
    if (!(error instanceof Refusal) || given.length === 0) throw error;
    throw new Refusal(error.kind, error.message, repeated(error.remedy), error.problems);
  }
}
