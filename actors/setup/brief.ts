import type { Plan, Task } from '../../plan/plan.js';
import { listed } from '../../plan/warnings.js';
import { bullets } from '../agents/brief-parts.js';

export type Subject = { goal: string } | { task: Task; trouble: string[] };

/** The drafting agent's last answer, and why it was rejected. */
export interface Correction {
  answer: unknown;
  errors: string[];
}

const section = (title: string, ...lines: string[]) => [`# ${title}`, ...lines.filter(Boolean)].join('\n\n');
const spelled = (commands: string[]) => commands.map((command) => `\`${command}\``).join(', ');

const rules = [
  'Each task goes to a coding agent that has only its prompt and the repository, and lands as one commit. Say in the prompt what to change, where, and how to tell that it is done.',
  'Keep a task to what one person could review at a sitting. The project must pass its checks after each one.',
  '`id` is unique, and holds only letters, digits, ".", "_" and "-". `title` is the subject of the commit.',
  '`needs` names the tasks that must land first. The others run at once, so keep them out of the same files.',
  '`files` holds globs, from the root, that the change must stay within, its tests included. Leave it out if you are unsure.',
  '`verify` holds shell commands, run at the root, that fail before the task and pass after it. They must go on passing as later tasks land.',
  'A check that runs a test which the task itself is to write, as for a bug fix, goes in `failsOnBase` instead. That test must then fail without the rest of the change. Leave it empty for a refactoring, or a task that only adds tests.',
];

function subjectOf(subject: Subject, plan: Plan): string {
  if ('goal' in subject) return section('The goal', subject.goal);
  const { task, trouble } = subject;
  const others = plan.tasks.map(({ id }) => id);
  return section(
    `Split the task "${task.id}"`,
    'Propose two or more smaller tasks that together do all of it. They replace it, so what it needs is there for them.',
    task.prompt ?? `It runs: ${task.run}`,
    task.files ? `It must stay within: ${task.files.join(', ')}` : '',
    task.verify.length > 0
      ? `Its checks pass to your last task, which waits for the others: ${spelled(task.verify.map(({ run }) => run))}`
      : '',
    `These ids are taken: ${listed(others)}. Start yours with "${task.id}-".`,
    ...(trouble.length > 0 ? ['## What went wrong with it', ...trouble] : []),
  );
}

function settingsOf({ context, setup, verify }: Plan, subject: Subject): string {
  const ask = (words: string) => ('goal' in subject ? words : '');
  return section(
    'The plan so far',
    context ? `Every agent is told: ${context}` : ask('Put what every task should know in `context`.'),
    setup.length > 0
      ? `A checkout is set up with ${spelled(setup)}.`
      : ask('Put the commands that install dependencies in `setup`.'),
    verify.length > 0
      ? `Every landing must pass ${spelled(verify.map(({ run }) => run))}. Do not repeat that in a task.`
      : ask("Put the project's own checks, which pass today, in the `verify` at the top."),
  );
}

const answering = (byFile: boolean) =>
  section(
    'Your answer',
    byFile
      ? 'Write one JSON object to the file that $ASHORE_RESULT names:'
      : 'Give one JSON object as your structured output, or else end your last message with it, in a fenced block tagged `ashore-result`:',
    '{ "tasks": [{ "id": "…", "title": "…", "prompt": "…", "needs": [], "files": ["…"], "verify": ["…"], "failsOnBase": [] }] }',
  );

export function draftersBrief(
  plan: Plan,
  subject: Subject,
  correction: Correction | undefined,
  { isResumed, byFile }: { isResumed: boolean; byFile: boolean },
): string {
  const opening = [
    'Study this repository, and propose a plan of coding tasks. Change nothing, and do none of the work.',
    subjectOf(subject, plan),
    settingsOf(plan, subject),
    section('A good plan', bullets(rules)),
  ];
  const faults = correction
    ? section(
        'Your last answer was refused',
        isResumed ? '' : (JSON.stringify(correction.answer)?.slice(0, 200_000) ?? ''),
        bullets(correction.errors),
        'Correct these, and give the whole answer again.',
      )
    : [];
  return `${[isResumed ? [] : opening, faults, answering(byFile)].flat().join('\n\n')}\n`;
}
