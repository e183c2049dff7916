import { z } from 'zod';
import { parsePlanText } from '../../plan/parse/document.js';
import { badPlan } from '../../plan/refusal.js';
import { listOf } from '../../plan/schema/values.js';
import { type Answer, jsonSchemaOf } from '../agents/result.js';

// The requested schema is strict, for programs that can enforce one. The `taken` schema allows any keys, because the
// plan's own validation judges them.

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
      failsOnBase: commands,
    }),
  ),
});

export const proposalSchema = () => jsonSchemaOf(asked);

const taken = z.object({
  context: z.unknown().optional(),
  setup: z.unknown().optional(),
  verify: z.unknown().optional(),
  tasks: listOf(z.record(z.string(), z.unknown())).refine((tasks) => tasks.length > 0),
});
export type Proposal = z.output<typeof taken>;

/** Blank values are dropped: a model may have to fill in every key, and an empty `files` would forbid any change. */
const isBlank = (value: unknown) => value === null || value === '' || (Array.isArray(value) && value.length === 0);
const withoutBlanks = (_: string, value: unknown) => (isBlank(value) ? undefined : value);

/** A list of commands is easier for a model to give, and for a schema to state, than checks of two shapes. */
function withProofsAsChecks({ failsOnBase, ...task }: Proposal['tasks'][number]) {
  if (failsOnBase === undefined) return task;
  const proofs: unknown[] = [failsOnBase].flat();
  const plain = [task.verify ?? []].flat().filter((check) => !proofs.includes(check));
  return { ...task, verify: [...plain, ...proofs.map((run) => ({ run, failsOnBase: true }))] };
}

/** Extracts the plan: the answer itself, or its `plan` key as a mapping or text. Throws a refusal if there is none. */
export function proposalIn({ data, unreadable }: Answer): Proposal {
  if (data === undefined)
    throw badPlan([{ message: unreadable ? `the result cannot be read: ${unreadable}` : 'there was no result' }]);
  const plan = z.object({ plan: z.unknown() }).safeParse(data).data?.plan ?? data;
  const written = typeof plan === 'string' ? parsePlanText(plan, 'plan').data : plan;
  const proposal = taken.safeParse(JSON.parse(JSON.stringify([written], withoutBlanks))[0]).data;
  if (proposal) return { ...proposal, tasks: proposal.tasks.map(withProofsAsChecks) };
  throw badPlan([{ message: 'the result needs "tasks": a list of one or more objects' }]);
}

const objection = z.object({ blocked: z.string().nullish(), question: z.string().nullish() });

export function objectionIn({ data }: Answer): string | undefined {
  const { blocked, question } = objection.safeParse(data).data ?? {};
  return blocked ? `gave up: ${blocked.slice(0, 4000)}` : question ? `asks: ${question.slice(0, 4000)}` : undefined;
}
