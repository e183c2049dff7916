export type RefusalKind = 'usage' | 'plan' | 'environment' | 'state' | 'busy';

/** An expected error, never a bug: what ashore will not do, why, and how to fix that. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly kind: RefusalKind,
    message: string,
    readonly remedy: string,
    readonly problems: Problem[] = [],
  ) {
    super(message);
  }
}

/** One mistake in a plan. A plan given as an object has no file and no line. */
export interface Problem {
  file?: string;
  line?: number;
  message: string;
}

export function badPlan(problems: Problem[]): Refusal {
  const sorted = problems.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0));
  const lines = sorted.map(({ file, line, message }) => {
    const place = [file, line].filter(Boolean).join(':');
    return place ? `${place}: ${message}` : message;
  });
  return new Refusal('plan', lines.join('\n'), 'Nothing was changed. Correct the plan, then try: ashore plan', sorted);
}

export function messageOf(error: unknown): string {
  return error instanceof Object && 'message' in error ? String(error.message) : String(error);
}
