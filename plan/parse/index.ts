import { z } from 'zod';
import { defaultReviewer } from '../agents.js';
import { defaultIdle, limits } from '../limits.js';
import type { Plan, Task } from '../plan.js';
import { badPlan, messageOf } from '../refusal.js';
import { planSchema, type WrittenPlan, type WrittenTask } from '../schema/index.js';
import { fillReview } from '../schema/review.js';
import { listOf, text } from '../schema/values.js';
import type { PlanDocument } from './document.js';
import { type Issue, referenceIssues } from './references.js';

interface ParseOptions {
  defaultName: string;
  /** Returns the text of a `promptFile`, or throws. */
  readPrompt(path: string): string;
}

const defaults = { attempts: 3, infraRetries: 8, timeout: 3600, idle: defaultIdle };

/** A run's name becomes a folder name and part of a git ref, so it must be valid as both. */
const runName = /^(?!.*(\.\.|\.$|\.lock$))[\p{L}\p{N}_][\p{L}\p{M}\p{N}._-]{0,59}$/u;

/** Validates a plan and fills in its defaults. All problems are reported at once. */
export function parsePlan(document: PlanDocument, options: ParseOptions): Plan {
  const { data, file, fileOf = () => file, lineOf, pasteArtifacts } = document;
  const refuse = (issues: Issue[]) =>
    badPlan([
      ...(pasteArtifacts?.() ?? []),
      ...issues.map(({ path, message }) => ({ file: fileOf(path), line: lineOf(path), message })),
    ]);
  if (data === undefined) throw refuse([{ path: [], message: 'the plan is empty; it needs a list of "tasks"' }]);
  const count = z.object({ tasks: z.array(z.unknown()) }).safeParse(data).data?.tasks.length ?? 0;
  if (count > limits.tasks) {
    throw refuse([{ path: ['tasks'], message: `${count} tasks are more than the limit of ${limits.tasks}` }]);
  }

  const { data: written, error } = planSchema.safeParse(data);
  const { prompts, issues } = readPrompts(data, options);
  const all = [...(error?.issues.flatMap(explain) ?? []), ...referenceIssues(data), ...issues];
  const name = written?.name ?? options.defaultName;
  if (!runName.test(name)) {
    const message = `"${name}" cannot name a run; set "name" to at most 60 letters, digits, ".", "_" and "-"`;
    all.push({ path: ['name'], message });
  }
  if (!written || all.length > 0) throw refuse(all);

  const waveReview = written.waveReview && {
    ...written.waveReview,
    by: written.waveReview.by ?? (written.agent ? [written.agent] : []),
  };
  const isOneWave = Boolean(waveReview?.by.length) && written.tasks.every(({ wave }) => wave === undefined);
  const { extends: _resolved, ...settings } = written;
  return {
    ...settings,
    name,
    waveReview,
    repos: Object.keys(written.repos ?? {}).length > 0 ? written.repos : undefined,
    infraRetries: written.infraRetries ?? defaults.infraRetries,
    timeout: written.timeout ?? defaults.timeout,
    tasks: written.tasks.map((task, index) => fillTask(task, prompts.get(index), written, isOneWave)),
  };
}

function explain(issue: z.core.$ZodIssue): Issue[] {
  if (issue.code === 'unrecognized_keys') {
    return issue.message
      .split('\0')
      .map((message, index) => ({ path: [...issue.path, issue.keys[index] ?? ''], message }));
  }
  const message = issue.code === 'invalid_key' ? issue.issues[0]?.message : issue.message;
  return [{ path: issue.path, message: `${z.core.toDotPath(issue.path) || 'the plan'} ${message}` }];
}

const promptSources = z.object({
  tasks: listOf(z.object({ prompt: text.optional(), promptFile: text.optional() }).catch({})),
});

function readPrompts(data: unknown, { readPrompt }: ParseOptions) {
  const prompts = new Map<number, string>();
  const issues: Issue[] = [];
  for (const [index, task] of (promptSources.safeParse(data).data?.tasks ?? []).entries()) {
    const path = ['tasks', index, task.promptFile ? 'promptFile' : 'prompt'];
    try {
      const prompt = task.promptFile ? readPrompt(task.promptFile).replaceAll('\r\n', '\n') : task.prompt;
      if (prompt === undefined) continue;
      if (prompt.trim() === '') issues.push({ path, message: `${task.promptFile} is empty` });
      else if (new TextEncoder().encode(prompt).length <= limits.promptBytes) prompts.set(index, prompt);
      else issues.push({ path, message: 'the prompt is longer than the limit of 4 MB' });
    } catch (error) {
      issues.push({ path, message: messageOf(error) });
    }
  }
  return { prompts, issues };
}

export function fillTask(
  { id, promptFile: _read, ...task }: WrittenTask,
  prompt: string | undefined,
  plan: Omit<WrittenPlan, 'tasks'>,
  isOneWave: boolean,
): Task {
  const byAgent = task.run === undefined;
  const firstLine = (task.title ?? prompt?.trimStart().replace(/^#+ /, ''))?.trim().split('\n', 1)[0];
  return {
    // A literal that opens with a spread gets a hidden class of its own, which is three times the size of a task.
    id,
    ...task,
    title: firstLine?.trim().slice(0, 1000) || id,
    isUntitled: task.title === undefined || task.isUntitled,
    ...(byAgent && { prompt: prompt ?? task.title, agent: task.agent ?? plan.agent }),
    questions: task.questions ?? plan.questions,
    review: fillReview(task.review, plan.review, defaultReviewer(task.agent, plan.agent)),
    approve: task.approve ?? plan.approve,
    repeat: task.repeat ?? plan.repeat,
    budget: task.budget ?? plan.budget?.task,
    // A wave review with no waves is a review of the whole plan.
    wave: task.wave ?? (isOneWave ? 1 : undefined),
    escalate: byAgent ? (task.escalate ?? plan.escalate) : undefined,
    needs: [...new Set(task.needs)],
    forbidPatterns: task.forbidPatterns ?? plan.forbidPatterns ?? [],
    maxNewDependencies: task.maxNewDependencies ?? plan.maxNewDependencies,
    attempts: task.attempts ?? plan.attempts ?? (byAgent ? defaults.attempts : 1),
    infraRetries: task.infraRetries ?? plan.infraRetries ?? defaults.infraRetries,
    timeout: task.timeout ?? plan.timeout ?? defaults.timeout,
    idle: task.idle ?? plan.idle ?? defaults.idle,
  };
}
