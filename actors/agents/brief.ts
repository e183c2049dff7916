import { describeFinding, fenced, isFromForge } from '../../machines/describe-finding.js';
import type { Assignment } from '../../machines/execution.js';
import { type Finding, isConflict, isQuestion } from '../../machines/finding.js';
import { short } from '../../machines/short.js';
import { roundOf } from '../../machines/task/follow-up.js';
import { syncOf } from '../../machines/task/sync.js';
import { manual } from '../../plan/agents.js';
import type { Task } from '../../plan/plan.js';
import { checksFor } from '../checks/in-force.js';
import type { RepoContext } from '../repo-context.js';
import { firstPortOf, ports } from '../workspaces/ports.js';
import { locate } from '../workspaces/record.js';
import {
  bullets,
  contextOf,
  describeNote,
  howToAnswer,
  needsOf,
  notesHeading,
  requirementsOf,
  section,
} from './brief-parts.js';
import { adviceOnOtherRepos } from './other-repos.js';

const intentOf = ({ id, title, prompt, run }: Task, most: number) =>
  `The task "${id}" (${title}) set out to:\n\n${fenced((prompt ?? run ?? title).slice(0, most))}`;

function conflictAdvice(ctx: RepoContext, task: Task, findings: Finding[]): string[] {
  if (!findings.some(isConflict)) return [];
  const others = [...new Set(findings.flatMap(({ against }) => against ?? []))].map((id) => ctx.task(id));
  const merges = roundOf(task)?.merges;
  const sides = merges
    ? `The conflict markers are in the files. The first side of each conflict is the pull request, and the second is ${merges.name}.`
    : 'Your change was moved onto work that has landed since, and the conflict markers are in the files. The first side of each conflict has landed and the second is yours.';
  return [
    '## Resolving the conflict',
    `${sides} Keep what both set out to do, and remove every marker. A file that one side deleted has no markers: delete it, or keep it and say why in your "summary".`,
    ...others.map((other) => intentOf(other, 4000)),
  ];
}

function rulesOf(ctx: RepoContext, task: Task): string[] {
  const { plan, planFiles } = ctx;
  const list = (label: string, items: string[] = []) => (items.length > 0 ? [`${label}: ${items.join(', ')}`] : []);
  const all = checksFor(ctx, task);
  const shown = all.filter(({ hidden }) => !hidden);
  const checks = shown.map(({ run, exit, contains, notContains, failsOnBase }) => {
    const expected = [
      ...(failsOnBase ? ['must fail if only your tests are added, and not the rest of your change'] : []),
      ...(exit === 0 ? [] : [`must exit with ${exit}`]),
      ...list('must print', contains),
      ...list('must not print', notContains),
    ];
    return expected.length > 0 ? `${run}    # ${expected.join('; ')}` : run;
  });
  return [
    '## How this work is accepted',
    bullets([
      'Edit the files in this folder. You need not commit: what they hold when you end is what counts.',
      ...list('Change only these files', task.files),
      ...list('Leave alone', plan.protect ?? planFiles),
      ...list('These must exist afterwards', task.requires),
      ...list('These must not', task.forbids),
      ...list('No added line may match', task.forbidPatterns),
      ...(task.maxNewDependencies === undefined ? [] : [`Add at most ${task.maxNewDependencies} new dependencies.`]),
      ...(task.allowTestChanges
        ? []
        : [
            'Do not remove, disable or weaken a test or a check, unless the task asks for it. The checks are also run as they were before your change.',
          ]),
      ...(all.length > shown.length ? ['Tests that you cannot see will be run too, so solve the general case.'] : []),
      'Commit no secret, installed package, cache or large file.',
    ]),
    ...(checks.length > 0
      ? ['These checks will be run on your work. Run them yourself first:', fenced(checks.join('\n'))]
      : []),
  ];
}

const protocolOf = ({ questions }: Task, byFile: boolean) => [
  '## Your report',
  `Nobody is watching. To report, ${howToAnswer(byFile)}. Its keys may be combined:`,
  bullets([
    '{"subject": "...", "summary": "..."} when you are done: the subject of your commit, in the style of `git log` here, and a few sentences on what the whole change does and why.',
    questions === 'assume'
      ? 'Do not ask anything: where the task leaves something open, decide it yourself and record that.'
      : '{"question": "..."} if you cannot go on without an answer. You will be given it, and go on from there.',
    '{"assumptions": ["..."]} for what you decided yourself that a person might want otherwise.',
    '{"blocked": "why"} if the task cannot be done.',
  ]),
];

/** The run's side of a sync. Its prompt has the base's side. */
const undeliveredOf = (ctx: RepoContext, task: Task) =>
  section(
    'What the work of this run set out to do',
    (syncOf(task)?.undelivered ?? []).map((id) => intentOf(ctx.task(id), 1000)),
  );

/** A worker has a slot of its own, which is not known here. */
function portsOf(ctx: RepoContext, { workspace, agent }: Assignment): string[] {
  const { slot } = ctx.jobs.isRemote && agent !== manual ? {} : locate(ctx, workspace).worktree;
  const first = slot === undefined ? undefined : firstPortOf(slot);
  const range = first === undefined ? `the ${ports.each} ports` : `ports ${first} to ${first + ports.each - 1},`;
  return section('Ports', [`Other tasks run on this machine. To start a server, use ${range} from $ASHORE_PORT up.`]);
}

const questionAdvice = (findings: Finding[]) =>
  section(
    'Undo it, or give your reason',
    findings.some(isQuestion)
      ? [
          'If the task does not ask for what a finding objects to, undo that, and repair the cause. If it does, leave the files as they are, and say in your "summary" which part of the task asks for it. Someone else will rule on that.',
        ]
      : [],
  );

/** Builds an agent's prompt: the task, the rules, and what has happened since the last attempt began. */
export function briefOf(
  ctx: RepoContext,
  assignment: Assignment,
  { isResumed, byFile }: { isResumed: boolean; byFile: boolean },
): string {
  const { notes, tried, continuing, leftOut = [], outlines = [] } = assignment;
  // A follow-up's prompt has these.
  const findings = assignment.findings.filter((finding) => !isFromForge(finding));
  const task = ctx.task(assignment.task);
  // A stopped program may have forgotten its prompt, so an interrupted attempt gets the whole prompt again.
  const opening =
    isResumed && !continuing
      ? ['Go on with the same task, under the same rules. The folder may have moved: work in the current one.']
      : [
          task.prompt?.trimEnd() ?? `Do what this command was meant to do:\n\n${fenced(task.run ?? '')}`,
          ...section('The task', task.isUntitled || task.title === task.prompt ? [] : [`Its title: ${task.title}`]),
          ...contextOf(ctx),
          ...needsOf(ctx, task),
          ...section(
            'What was prepared for this task',
            outlines.map(({ step, text }) => `The step "${step}" said:\n\n${fenced(text)}`),
          ),
          ...undeliveredOf(ctx, task),
          ...adviceOnOtherRepos(ctx, task),
          ...requirementsOf(task),
          ...rulesOf(ctx, task),
          ...(assignment.agent === manual ? [] : protocolOf(task, byFile)),
        ];
  const history = tried.map(({ attempt, commit, summary, found }) => {
    const said = summary && `\n\nIts last words:\n\n${fenced(summary)}`;
    return `Attempt ${attempt} (commit ${short(commit)}) was turned down: ${found.join('; ')}.${said}`;
  });
  const sections = [
    ...portsOf(ctx, assignment),
    ...section(
      'Work in progress',
      continuing ? ['An earlier run of this task was cut short. What it did is in the files: go on from there.'] : [],
    ),
    ...(findings.length > 0
      ? [
          '## Findings against the last attempt',
          'The last attempt is in the files, and did not land. Repair the causes below. Do not weaken a test or a check to get past it.',
          ...findings.map((each) => describeFinding(`${each.title} (${each.id})`, each, each.log)),
          ...conflictAdvice(ctx, task, findings),
          ...questionAdvice(findings),
          ...section('Left out of the commit, as debris', leftOut.length > 0 ? [bullets(leftOut)] : []),
          ...section('What was tried', history),
        ]
      : []),
    ...section(notesHeading, notes.map(describeNote)),
  ];
  return `${[...opening, ...sections].join('\n\n')}\n`;
}
