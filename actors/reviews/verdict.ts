import { z } from 'zod';
import type { Commission } from '../../machines/reading/context.js';
import type { Answer } from '../../machines/review/context.js';
import { type Answer as Given, jsonSchemaOf, trimmedText } from '../agents/result.js';

// The requested schema is strict, for programs that can enforce one. The accepted schema is looser, but never towards
// approval: a malformed finding becomes an unlabelled one, which blocks.

const askedFinding = z.object({
  id: z.string().optional().describe('Only for an earlier finding that is still open'),
  severity: z.enum(['P0', 'P1', 'P2', 'P3']),
  title: z.string(),
  detail: z.string(),
  file: z.string().optional(),
  line: z.number().optional(),
});

const asked = {
  review: z.object({
    verdict: z.enum(['pass', 'fail']),
    findings: z.array(askedFinding),
    earlier: z.array(z.object({ id: z.string(), status: z.enum(['fixed', 'open', 'withdrawn']) })).optional(),
  }),
  judge: z.object({ verdict: z.enum(['pass', 'fail']), summary: z.string() }),
  critic: z.object({ verdict: z.enum(['pass', 'fail']).optional(), findings: z.array(askedFinding) }),
  skeptic: z.object({ refutations: z.array(z.object({ id: z.string(), evidence: z.string() })) }),
};

export const schemaFor = (role: keyof typeof asked) => jsonSchemaOf(asked[role]);

const maybe = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const lowered = z.string().trim().toLowerCase();

/** Keeps a reviewer's text under any key as the detail, and splits `path:line`. */
function asRemark(value: unknown): object {
  const given = z.record(z.string(), z.unknown()).safeParse(value).data ?? { title: String(value) };
  const { id, severity, title, detail, file, line, ...others } = given;
  const [, path = file, number] = /^(.+?)(?::|#L)(\d+)(?:[:-]L?\d+)?$/.exec(String(file)) ?? [];
  const otherWords = Object.values(others).filter((each) => typeof each === 'string');
  return { id, severity, title, detail: detail || otherWords.join('\n'), file: path, line: line ?? number };
}

const remark = z
  .preprocess(
    asRemark,
    z.object({
      id: maybe(z.string()),
      severity: z.string().trim().toUpperCase().pipe(askedFinding.shape.severity).nullable().catch(null),
      title: trimmedText(300).catch(''),
      detail: trimmedText(2000).catch(''),
      file: maybe(trimmedText(500).transform((path) => path.replace(/^\.\//, '') || undefined)),
      line: maybe(z.coerce.number().int().positive()),
    }),
  )
  .transform((found) => ({
    ...found,
    title: found.title || found.detail.slice(0, 100) || 'a finding with no title',
    isPlaced: false,
  }));

const listOf = <Item extends z.ZodType>(item: Item) =>
  z
    .array(maybe(item))
    .transform((items) => items.flatMap((each) => (each === undefined ? [] : [each])))
    .catch([]);

const accepted = z.object({
  verdict: lowered.pipe(z.enum(['pass', 'fail'])).nullish(),
  findings: z.array(remark).nullish(),
  summary: maybe(trimmedText(1000)),
  earlier: listOf(z.object({ id: z.string(), status: lowered.pipe(z.enum(['fixed', 'open', 'withdrawn'])) })),
  refutations: listOf(z.object({ id: z.string(), evidence: trimmedText(2000) })),
});

/** The mildest findings beyond this number are dropped, since all findings go into snapshots. */
const mostFindings = 50;

/** Returns the reviewer's answer, or a message that says what is wrong with it. */
export function answerFrom(role: Commission['role'], { data, unreadable }: Given): Answer | string {
  if (data === undefined) return unreadable ? `its result cannot be read: ${unreadable}` : 'it gave no result';
  const { data: given, error } = accepted.safeParse(data);
  if (!given) return `its result cannot be read: ${z.prettifyError(error).slice(0, 300)}`;
  if (role === 'review' && !given.verdict) return 'its result has no "verdict"';
  if (role === 'critic' && !given.verdict && !given.findings) return 'its result has no "findings"';
  const findings = (given.findings ?? [])
    .toSorted((a, b) => (a.severity ?? 'P0').localeCompare(b.severity ?? 'P0'))
    .slice(0, mostFindings);
  return {
    verdict: given.verdict ?? 'fail',
    findings,
    earlier: given.earlier.slice(0, 500),
    refutations: given.refutations.slice(0, 500),
    summary: given.summary,
  };
}
