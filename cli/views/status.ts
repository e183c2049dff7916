import { isSetAside, needsPerson, type Status, type TaskState, type TaskStatus } from '../../engine/read/types.js';
import { is, taskAt } from '../../machines/tags.js';
import { isFollowUpName } from '../../machines/task/follow-up.js';
import type { Reason, Usage } from '../../machines/values.js';
import { branchesOf, inRepo } from '../../plan/repositories.js';
import { listed } from '../../plan/warnings.js';
import { colors, counted, evidenceLines, icons, joinLines, oneLine, short, warningLine, widthOfIds } from '../text.js';
import { periodLines } from './budget.js';
import { afterDone, needsAttention, timeLeft } from './phrases.js';

const marks: Record<TaskState, string> = {
  pending: colors.dim('·'),
  allocating: colors.cyan('●'),
  executing: colors.cyan('●'),
  accepting: colors.cyan('●'),
  landed: icons.ok,
  blocked: icons.failure,
  skipped: colors.dim('–'),
};

export function markOf(task: TaskStatus): string {
  if (isSetAside(task)) return marks.skipped;
  if (task.reverted) return colors.dim('↶');
  return needsPerson(task) ? colors.yellow('?') : marks[task.state];
}

export function spendOf({ usd, tokens, unpriced, estimated }: Usage): string {
  const parts = [
    usd > 0 && `$${usd.toFixed(2)}${estimated ? ` (${estimated < usd ? 'partly ' : ''}an estimate)` : ''}`,
    tokens > 0 && `${tokens.toLocaleString('en')} tokens`,
    unpriced > 0 && `${counted(unpriced, 'job')} unpriced`,
  ];
  return parts.filter(Boolean).join(', ');
}

export function headline({ name, state, archive, branch, repos, tasks: all, usage }: Status): string {
  const tasks = all.filter((task) => !isFollowUpName(task.id) && !isSetAside(task));
  const count = (wanted: string) => tasks.filter((task) => (task.reverted ? 'reverted' : task.state) === wanted).length;
  const others = ['blocked', 'reverted', 'skipped'].flatMap((each) =>
    count(each) > 0 ? `${count(each)} ${each}` : [],
  );
  const landed = `${count('landed')} of ${tasks.length} landed on ${oneLine(branchesOf({ branch, repos }))}`;
  const delivered = tasks.filter((task) => task.delivered).length;
  const tally = [landed, ...(delivered > 0 ? [`${delivered} delivered`] : []), ...others].join(', ');
  return [
    `${colors.bold(archive?.id ?? name)} ${archive ? `was ${archive.state}` : `is ${state}`}: ${tally}`,
    spendOf(usage),
  ]
    .filter(Boolean)
    .join('; ');
}

function deliveryOf({ delivery, waiting }: TaskStatus): string {
  if (!delivery) return '';
  if (waiting) return `  ${oneLine(waiting.message)}`;
  const { state, url, failing } = delivery;
  const words = state === 'preparing' ? 'being delivered' : state === 'merged' && !url ? 'in the base' : state;
  return `  ${words}${url ? `: ${oneLine(url)}` : ''}${failing ? `, where ${oneLine(listed(failing))} failed` : ''}`;
}

export function detailOf(task: TaskStatus): string {
  const { state, path, attempts, commit, title, waiting, flaky, activity, nextAgent, nextAgentBy } = task;
  if (is({ kind: 'wave', path }, 'finished'))
    return task.approvedBy ? `let pass by ${oneLine(task.approvedBy)}` : 'passed its review';
  if (isSetAside(task)) return `cancelled, because ${oneLine(task.source?.withdrawn ?? '')}  ${oneLine(title)}`;
  if (task.reverted) return `reverted in ${short(task.reverted.commit)}  ${oneLine(title)}`;
  if (state === 'landed') {
    const notes = [
      !task.checked && 'unchecked',
      attempts > 1 && `attempt ${attempts}`,
      flaky.length > 0 && `flaky: ${flaky.join(', ')}`,
      ...(task.steps ?? []).map(
        ({ id, state }) => ['due', 'running', 'waived'].includes(state) && `step ${id} ${state}`,
      ),
      task.leftOut && `left out: ${listed(task.leftOut)}`,
    ];
    const note = oneLine(notes.filter(Boolean).join('; '));
    return `${task.delivered && !task.delivery ? 'delivered' : 'landed'} ${short(commit ?? '')}${inRepo(task.repo)}  ${oneLine(title)}${note && colors.dim(` (${note})`)}${deliveryOf(task)}`;
  }
  const agent = is(taskAt(path), 'runsJob') && task.agent;
  const next =
    nextAgent &&
    nextAgentBy !== 'the plan' &&
    nextAgent !== agent &&
    `next: ${nextAgent}, by ${nextAgentBy?.replace(', by', ' with')}`;
  const parts = [path, attempts > 1 && `attempt ${attempts}`, agent, next, waiting?.message ?? activity];
  return parts.flatMap((part) => (part ? oneLine(part) : [])).join('  ');
}

export function problemView(task: TaskStatus, width = 0): string {
  const { id, attempts, reason, waiting, work } = task;
  const lead = `${markOf(task)} ${id.padEnd(width)}  `;
  if (!reason) return `${lead}waits: ${oneLine(waiting?.message ?? '')}\n  Next: ${oneLine(waiting?.remedy ?? '')}`;
  if (task.reverted) return `${lead}${oneLine(reason.message)}\n  ${oneLine(reason.remedy)}`;
  const after = attempts > 0 ? ` after ${counted(attempts, 'attempt')}` : '';
  const kept = work && reason.kind !== 'no-changes' ? `Its work is kept. See it: ashore diff ${id}    ` : '';
  return joinLines(
    `${lead}blocked${after}: ${oneLine(reason.message)}`,
    evidenceLines(reason.evidence, 6),
    `  ${kept}The whole story: ashore why ${id}    Next: ${oneLine(reason.remedy)}`,
  );
}

/** Why the run itself cannot go on. */
export const reasonLines = ({ message, evidence, remedy }: Reason) => [
  `${icons.failure} ${oneLine(message)}`,
  evidenceLines(evidence),
  `  Next: ${oneLine(remedy)}`,
];

function footer(status: Status): string[] {
  const { state, reason, warnings, archive, tasks } = status;
  if (archive) return ['It is archived, and can only be read. See a task: ashore why <task>'];
  const canDeliver =
    state !== 'done' && !reason && tasks.some(({ commit, delivered, delivery }) => commit && !delivered && !delivery);
  const left = timeLeft(status);
  const next: Partial<Record<Status['state'], string>> = {
    new: 'Start it: ashore run',
    running: left && `${left}${tasks.some(needsAttention) ? ', for the tasks that do not need you' : ''}.`,
    interrupted: 'Go on: ashore run',
    // A run can wait for nobody, as after --stop-at. Otherwise a task has already said what to type.
    waiting: [...status.tasks, ...status.waves].some(needsAttention) ? undefined : 'Go on: ashore run',
    done: afterDone({ ...status, pullRequests: status.pullRequests?.map(oneLine) }),
  };
  const ending = reason
    ? reasonLines(reason)
    : [[next[state], canDeliver && 'Take what has landed: ashore finish --landed'].filter(Boolean).join('    ')];
  return [...warnings.map(warningLine), ...ending].filter(oneLine);
}

/** Merges tasks that wait for the same thing, such as a higher budget, into one entry. */
function grouped(tasks: TaskStatus[]): TaskStatus[] {
  const groups = new Map<string, TaskStatus[]>();
  for (const task of tasks) {
    const key = task.waiting ? task.waiting.message + task.waiting.remedy : task.id;
    groups.set(key, [...(groups.get(key) ?? []), task]);
  }
  return [...groups.values()].flatMap((group) =>
    group[0] ? { ...group[0], id: listed(group.map(({ id }) => id)) } : [],
  );
}

function knownIssueLines(tasks: TaskStatus[]): string[] {
  const lines = tasks
    .filter(({ state }) => state === 'landed')
    .flatMap(({ id, knownIssues, unverified }) => [
      ...knownIssues.map(
        ({ severity, title, file }) => `${id}  ${severity ?? 'unlabelled'}: ${title}${file ? ` (${file})` : ''}`,
      ),
      ...unverified.map((title) => `${id}  unverified: ${title}`),
    ]);
  const shown = lines.slice(0, maxRows).map((line) => `  ${oneLine(line)}`);
  return lines.length > 0 ? ['Known issues:', ...shown, ...andMore(lines.length - maxRows)] : [];
}

/** Past this many, tasks that need nothing from the reader are only counted. */
const maxRows = 60;

const andMore = (count: number) => (count > 0 ? [`  and ${count} more. List all: ashore status --json`] : []);

export function statusView(status: Status): string {
  const reviewed = status.waves.filter(
    ({ state, cycles, approvedBy }) => state === 'accepting' || ((cycles > 0 || approvedBy) && state !== 'blocked'),
  );
  const rows = [...status.tasks, ...reviewed];
  const calm = rows.filter((task) => !needsAttention(task));
  const shown =
    calm.length <= maxRows
      ? calm
      : calm.filter(({ path }) => is(taskAt(path), 'allocating', 'executing', 'accepting', 'reverting'));
  const troubled = rows.filter(needsAttention);
  const width = widthOfIds([...shown, ...troubled]);
  return [
    headline(status),
    ...periodLines(status),
    ...shown.map((task) => `${markOf(task)} ${task.id.padEnd(width)}  ${detailOf(task)}`),
    ...andMore(calm.length - shown.length).map(colors.dim),
    ...grouped(troubled).map((task) => problemView(task, width)),
    ...knownIssueLines([...status.tasks, ...status.waves]),
    ...footer(status),
  ].join('\n');
}
