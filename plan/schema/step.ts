import { z } from 'zod';
import { sandbox } from './isolation.js';
import { agentName, command, duration, flag, listOf, mapping, name, text } from './values.js';

const mostSteps = 20;

const step = mapping({
  id: name,
  at: z.enum(['start', 'accept', 'landed', 'delivered'], 'must be "start", "accept", "landed" or "delivered"'),
  run: command.optional(),
  prompt: text.optional(),
  agent: agentName.optional(),
  wait: flag.optional(),
  timeout: duration.optional(),
  sandbox: sandbox.optional(),
})
  .refine(({ run, prompt }) => run === undefined || prompt === undefined, 'has run and prompt; keep one')
  .refine(
    ({ run, prompt, wait }) => run ?? prompt ?? wait,
    'has nothing to do; give it a run, a prompt or "wait: true"',
  )
  .refine(({ prompt, agent }) => prompt !== undefined || agent === undefined, 'has an agent, and so needs a prompt')
  .refine(
    ({ run, sandbox }) => run !== undefined || sandbox === undefined,
    'has a sandbox, which for an agent belongs under "agents"',
  );

export const steps = listOf(step)
  .refine((all) => all.length <= mostSteps, `must be at most ${mostSteps}`)
  .refine((all) => new Set(all.map(({ id }) => id)).size === all.length, 'must each have an id of their own');

export type Step = z.output<typeof step>;
