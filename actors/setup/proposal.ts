import { z } from 'zod';
import { parsePlanText } from '../../plan/parse/document.js';
import { badPlan } from '../../plan/refusal.js';
import { listOf } from '../../plan/schema/values.js';
import { type Answer, jsonSchemaOf } from '../agents/result.js';

// What is asked for is strict, for programs that can hold their model to it. What is taken is any plan's keys: the
// plan's own checks judge them.

const commands = z.array(z.string()).optional();
const asked = z.object({
  context: z.string().optional(),
  setup: commands,
  verify: commands,
  tasks: z.array(
    z.object({
      id: z.string(),
      title: z.string(),
      prompt: z.string(),
      needs: z.array(z.string()),
      files: z.array(z.string()).optional(),
      verify: z.array(z.string()),
    }),
  ),
});

export const proposalSchema = () => jsonSchemaOf(asked);

const accepted = z.object({
  context: z.unknown().optional(),
  setup: z.unknown().optional(),
  verify: z.unknown().optional(),
  tasks: listOf(z.record(z.string(), z.unknown())).refine((tasks) => tasks.length > 0),
});
export type Proposal = z.output<typeof accepted>;

/** An empty `files` would allow no change at all, and a model that must fill in every key means no such thing. */
const isBlank = (value: unknown) => value === null || value === '' || (Array.isArray(value) && value.length === 0);
const withoutBlanks = (_: string, value: unknown) => (isBlank(value) ? undefined : value);

/** The plan in an agent's answer: the answer itself, or its `plan` as a mapping or as text. It throws a plan's refusal. */
export function proposalIn({ data, unreadable }: Answer): Proposal {
  if (data === undefined)
    throw badPlan([{ message: unreadable ? `the result cannot be read: ${unreadable}` : 'there was no result' }]);
  const plan = z.object({ plan: z.unknown() }).safeParse(data).data?.plan ?? data;
  const written = typeof plan === 'string' ? parsePlanText(plan, 'plan').data : plan;
  const proposal = accepted.safeParse(JSON.parse(JSON.stringify([written], withoutBlanks))[0]).data;
  if (proposal) return proposal;
  throw badPlan([{ message: 'the result needs "tasks": a list of one or more objects' }]);
}

const objection = z.object({ blocked: z.string().nullish(), question: z.string().nullish() });

/** What an agent said in place of a plan. */
export function objectionIn({ data }: Answer): string | undefined {
  const { blocked, question } = objection.safeParse(data).data ?? {};
  return blocked ? `gave up: ${blocked.slice(0, 4000)}` : question ? `asks: ${question.slice(0, 4000)}` : undefined;
}
