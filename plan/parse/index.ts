import { z } from 'zod';
import { defaults, fillTask } from '../fill.js';
import { limits } from '../limits.js';
import type { Plan } from '../plan.js';
import { badPlan, messageOf } from '../refusal.js';
import { planSchema } from '../schema/index.js';
import { listOf, text } from '../schema/values.js';
import type { PlanDocument } from './document.js';
import { type Issue, referenceIssues } from './references.js';

interface ParseOptions {
  defaultName: string;
  /** Returns the text of a `promptFile`, or throws. */
  readPrompt(path: string): string;
}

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
  if (written?.deliver === 'stack' && written.forge?.fork !== undefined) {
    const message = 'a pull request cannot be based on a branch of a fork; with "forge.fork", use "deliver: pr"';
    all.push({ path: ['deliver'], message });
  }
  if (written?.source && (written.source.label === undefined) === (written.source.command === undefined))
    all.push({ path: ['source'], message: 'source must have either "label" or "command"' });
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
