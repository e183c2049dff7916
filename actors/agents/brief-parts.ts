import { fenced } from '../../machines/describe-finding.js';
import type { Note } from '../../machines/execution.js';
import type { Task } from '../../plan/plan.js';
import type { RepoContext } from '../repo-context.js';

// The parts that the briefs of executors, reviewers and steps share.

export const section = (heading: string, parts: string[]) => (parts.length > 0 ? [`## ${heading}`, ...parts] : []);

export const bullets = (items: string[]) => items.map((item) => `- ${item}`).join('\n');

/** A plain command returns its JSON in a file, and an agent program in its last message. */
export const howToAnswer = (byFile: boolean) =>
  byFile
    ? 'write one JSON object to the file that $ASHORE_RESULT names'
    : 'end your last message with a fenced code block, tagged ashore-result, that holds one JSON object';

export const notesHeading = 'From the person who runs this plan';

export const describeNote = ({ kind, text, question }: Note) =>
  kind === 'answer' ? `You asked: ${question}\n\nThe answer: ${text}` : text;

export const contextOf = ({ plan }: RepoContext) =>
  plan.context ? ['## About this project', plan.context.trim()] : [];

export function requirementsOf({ requirements }: Task): string[] {
  const entries = Object.entries(requirements).map(([id, text]) => `${id}: ${text}`);
  return entries.length > 0 ? ['## Requirements', bullets(entries)] : [];
}

const mostNeeds = 30;

export function needsOf(ctx: RepoContext, { needs }: Task): string[] {
  const landed = needs.filter((id) => ctx.landedAs(id) !== undefined).slice(-mostNeeds);
  return section(
    'Work that this task builds on',
    landed.map((id) => {
      const { summary, message = ctx.task(id).title } = ctx.wordsOf(id);
      return `"${id}" has landed: ${message.split('\n', 1)}${summary ? `\n\n${fenced(summary)}` : ''}`;
    }),
  );
}
