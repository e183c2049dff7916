import { readFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';
import { requireTask } from '../../engine/unknown-task.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import type { Context } from '../context.js';
import { plain } from '../text.js';
import { storyView } from '../views/story.js';
import { awaitTask } from './await-task.js';
import { Claims } from './claims.js';
import { runSummary, taskSummary } from './summary.js';

const instructions = `ashore checks each task of a plan and lands it on an integration branch. To do a task yourself: \
claim it, edit the files in the worktree that you are given and nowhere else, then submit it. If findings come back, \
claim it again, repair them and submit. Each result says what to do next.`;

const task = z.string().describe("The task's id");
// Hosts commonly give up on a call after a minute.
const wait = z
  .number()
  .min(0)
  .max(3600)
  .default(45)
  .describe('Seconds to wait for the outcome. The work goes on regardless.');
const after = (seconds: number) => Date.now() + seconds * 1000;
const texts = (description: string) =>
  z
    .union([z.string(), z.array(z.string())])
    .optional()
    .describe(description);

const newTask = z.looseObject({
  id: z.string().describe('Letters, digits, ".", "_" and "-"'),
  title: z.string().optional().describe("The commit's subject"),
  prompt: z.string().optional().describe('What is to be done'),
  run: z.string().optional().describe('A shell command that does it, in place of a prompt'),
  agent: z.string().optional().describe('"manual" to do it yourself. By default, the agent of the plan.'),
  needs: texts('Tasks that must land first'),
  files: texts('Globs that the change must stay within'),
  verify: z
    .union([z.string(), z.array(z.union([z.string(), z.looseObject({ run: z.string() })]))])
    .optional()
    .describe('Shell commands that must pass'),
});

function createServer(context: Context, version: string): McpServer {
  const server = new McpServer({ name: 'ashore', version }, { instructions });
  const by = 'a host agent';
  // Each call reopens the run, since the plan may have changed.
  const open = () => context.open();
  const claims = new Claims(async (task) => (await open()).claim(task, by));

  /** Registers a tool that answers with JSON. A thrown error becomes an error result. */
  function tool<Input extends z.ZodObject>(
    name: string,
    description: string,
    input: Input,
    act: (args: z.output<Input>, signal: AbortSignal) => Promise<object>,
    annotations?: { readOnlyHint: boolean },
  ): void {
    const inputSchema: z.ZodObject = input;
    server.registerTool(name, { description, inputSchema, annotations }, async (args, { mcpReq }) => {
      try {
        const text = JSON.stringify(await act(input.parse(args), mcpReq.signal));
        return { content: [{ type: 'text', text }], structuredContent: JSON.parse(text) };
      } catch (error) {
        const text = error instanceof Refusal ? `${error.message}\n${error.remedy}` : messageOf(error);
        return { content: [{ type: 'text', text }], isError: true };
      }
    });
  }

  tool(
    'status',
    'Where the run and its tasks stand, and what each needs next.',
    z.object({}),
    async () => runSummary(await (await open()).status()),
    { readOnlyHint: true },
  );
  tool(
    'why',
    "A task's open findings with their evidence, and the story of its attempts.",
    z.object({ task }),
    async ({ task }) => {
      const story = await (await open()).why(task);
      return { ...taskSummary(story), story: plain(storyView({ ...story, story: story.story.slice(-40) })) };
    },
    { readOnlyHint: true },
  );
  tool(
    'claim',
    'Take a manual or a blocked task. Gives a worktree to edit, and instructions with the checks and any findings. Safe to repeat: edits are kept.',
    z.object({ task, wait }),
    async ({ task, wait }, signal) => {
      const claim = await claims.within(task, wait, signal);
      if (!claim) return { next: 'Its worktree is still being prepared. Call claim again.' };
      const { worktree, packet, brief } = claim;
      const next = 'Edit the files in the worktree, then call submit.';
      return { worktree, packet, instructions: readFileSync(brief, 'utf8'), next };
    },
  );
  tool(
    'submit',
    "Commit a claimed task's worktree, check it, and land it if it passes. Gives the commit, or the findings.",
    z.object({ task, note: z.string().optional().describe('What you did'), wait }),
    async ({ task, note, wait }, signal) => {
      const deadline = after(wait);
      await (await open()).send({ type: 'submit', task, note, by });
      return awaitTask(context, task, deadline, signal);
    },
  );
  tool(
    'answer',
    "Answer the question of a task's agent, and let it go on.",
    z.object({ task, text: z.string(), wait }),
    async ({ task, text, wait }, signal) => {
      const deadline = after(wait);
      await (await open()).send({ type: 'answer', task, text, by });
      return awaitTask(context, task, deadline, signal);
    },
  );
  tool(
    'retry',
    'Give a blocked task its attempts again, and run it.',
    z.object({
      task,
      note: z.string().optional().describe('Something to tell its agent'),
      agent: z.string().optional().describe('Another agent to give it to'),
      recheck: z.boolean().optional().describe('Only check its commit again'),
      wait,
    }),
    async ({ wait, ...retry }, signal) => {
      const deadline = after(wait);
      const run = await open();
      requireTask(await run.status(), retry.task);
      await run.send({ type: 'retry', ...retry, by });
      return awaitTask(context, retry.task, deadline, signal);
    },
  );
  tool(
    'add_task',
    'Add a task to the plan file. Any other key of a task in the plan may be given too.',
    newTask,
    async (added) => {
      await (await open()).addTask(added);
      const { agent } = requireTask(await (await open()).plan(), added.id);
      return { id: added.id, next: agent === 'manual' ? 'Call claim.' : 'Call wait, which runs it.' };
    },
  );
  tool(
    'wait',
    'Wait until a task lands or needs someone. If no engine is running, this starts one for the task and those that it needs.',
    z.object({ task, wait }),
    ({ task, wait }, signal) => awaitTask(context, task, after(wait), signal),
  );
  return server;
}

/** Serves until standard input ends. Standard output carries only the protocol. */
export function serve(context: Context, version: string): void {
  serveStdio(() => createServer(context, version), { onerror: (error) => console.error(messageOf(error)) });
}
