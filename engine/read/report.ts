import type { CheckList } from '../../machines/check/selection.js';
import { describeAllowed, describeEdits } from '../../machines/describe-edits.js';
import { machineOf, ownerOf } from '../../machines/keys.js';
import { is } from '../../machines/tags.js';
import type { StoredRecord } from '../../persistence/record.js';
import { barrierOf } from '../../plan/waves.js';
import { recordIds } from '../format.js';
import type { View } from './model.js';
import { seenOf } from './records.js';
import type { Report } from './report-schema.js';
import { needsPerson, type Status } from './status.js';
import { type Story, storyOf } from './story.js';
import { isCounted } from './summary.js';

type Evidence = Report['finalChecks'];

interface Passes {
  /** By their place in the list. */
  singly: Map<number, Evidence[number]>;
  /** The regression checks are only counted. */
  regressionChecks?: number;
}

/** What each check machine saw pass, and what passed on each repository's final tip. */
function passesIn(history: StoredRecord[], lists: Map<string, StoredRecord>) {
  const passes = new Map<string, Passes>();
  const final = new Map<string | undefined, Evidence>();
  for (const seen of history.map(seenOf)) {
    if (seen?.kind !== 'check') continue;
    const { evidence, request, verdict, chosen, index, regressions } = seen.context;
    if (is(seen, 'choosing')) passes.set(seen.name, { singly: new Map() });
    const own = passes.get(seen.name);
    if (own) own.regressionChecks = regressions?.count;
    if (evidence && !evidence.failure && !isCounted(seen.context)) {
      const { command, tree, exit, ms, log } = evidence;
      own?.singly.set(index - 1, { command, tree, exit, ms, log });
    }
    if (request.of !== 'end' || verdict?.kind !== 'passed' || !chosen) continue;
    // The machine that passed the tree had the same commands in the same order.
    const singly = passes.get(verdict.by ?? '')?.singly;
    const { checks = [] }: Partial<CheckList> = Object(lists.get(recordIds.list + chosen.list)?.data);
    const unlogged = { tree: chosen.work.tree, ms: null, log: null };
    const each = checks.map(
      ({ run, exit }, at) => singly?.get(at) ?? { command: run.slice(0, 1000), exit, ...unlogged },
    );
    final.set(request.repo, each);
  }
  return { passes, final };
}

function storiesOf({ tasks, waves }: Status, history: StoredRecord[], lists: Map<string, StoredRecord>): Story[] {
  const presentIds = new Map(tasks.flatMap(({ id, formerly = [] }) => [...formerly, id].map((each) => [each, id])));
  const byOwner = new Map<string, StoredRecord[]>();
  for (const record of history) {
    const id = ownerOf(machineOf(record.id)?.name ?? '');
    const owner = presentIds.get(id) ?? id;
    const seen = seenOf(record);
    const list = seen?.kind === 'check' && lists.get(recordIds.list + seen.context.chosen?.list);
    byOwner
      .set(owner, byOwner.get(owner) ?? [])
      .get(owner)
      ?.push(...(list ? [list] : []), record);
  }
  const owners = [
    ...tasks.map((task) => [task.id, task] as const),
    ...waves.map((wave) => [barrierOf(wave.wave, wave.repo), wave] as const),
  ];
  return owners.map(([owner, task]) => storyOf(owner, task, byOwner.get(owner) ?? []));
}

function* gapsOf(
  { id: task, state, commit, work, unverified, approvedBy, story }: Story,
  { evidence, regressionChecks }: Pick<Report['landed'][number], 'evidence' | 'regressionChecks'>,
): Iterable<Report['notChecked'][number]> {
  for (const detail of unverified) yield { task, kind: 'unverified', detail };
  if (state !== 'landed') return;
  // A task that was only found to be done was checked by the run that did it.
  if (commit && work && evidence.length === 0 && !regressionChecks) yield { task, kind: 'no-check', detail: '' };
  if (approvedBy) yield { task, kind: 'approved', detail: approvedBy };
  const review = story
    .filter((entry) => entry.type === 'review')
    .findLast(({ outcome }) => outcome === 'passed' || outcome === 'failed');
  if (review && !review.isCrossChecked) yield { task, kind: 'not-cross-checked', detail: review.panel[0]?.agent ?? '' };
  if (review?.gaps === 'silent') yield { task, kind: 'no-critic', detail: '' };
  const findings = story.flatMap((entry) => (entry.type === 'findings' ? entry.findings : []));
  for (const entry of story) {
    if (entry.type === 'retired') yield { task, kind: 'retired', detail: entry.task };
    if (entry.type !== 'decision' || entry.decision !== 'waive') continue;
    yield { task, kind: 'waived', detail: findings.find(({ id }) => id === entry.detail)?.title ?? entry.detail };
  }
}

/** Each attempt whose agent was not the plan's own choice, or not the one before. */
function escalationsOf({ id: task, story }: Story): Report['escalations'] {
  const attempts = story.flatMap((entry) => (entry.type === 'attempt' ? entry : []));
  return attempts.flatMap(({ attempt, agent, by }, index) => {
    const before = attempts[index - 1];
    const isChange = before ? before.agent !== agent : by !== 'the plan';
    return isChange && agent && by ? { task, attempt, agent, by } : [];
  });
}

/** The engine's own halts, `claim` and `submit` are not listed as decisions. */
const decisionKinds = /^(answer|approve|reject|waive|retry|recheck|steer|cancel|skip|revert|signal)$/;

const decisionsOf = ({ id: task, story }: Story): Report['decisions'] =>
  story.flatMap((entry) => {
    if (entry.type !== 'decision' || !decisionKinds.test(entry.decision) || entry.by === 'recovery') return [];
    const { decision, by, at, detail, question } = entry;
    return { task, decision, by, at, detail, question };
  });

function timeOf(history: StoredRecord[], stories: Story[]): Report['time'] {
  const [first, last] = [history[0]?.at, history.at(-1)?.at];
  const stamp = (at: number | undefined) => (at === undefined ? null : new Date(at).toISOString());
  // Work that has landed may wait for days to be delivered, which is not time that the task took.
  const spanOf = ({ story }: Story) =>
    Date.parse((story.findLast(({ type }) => type !== 'delivery') ?? story[0])?.at ?? '') -
    Date.parse(story[0]?.at ?? '');
  const tasks = stories.filter(({ story }) => story.length > 1).map((each) => ({ task: each.id, ms: spanOf(each) }));
  return { startedAt: stamp(first), endedAt: stamp(last), ms: (last ?? 0) - (first ?? 0), tasks };
}

export function reportOf(status: Status, view: View, history: StoredRecord[]): Report {
  const { name, branch, repos, state, reason, usage, spend, warnings, tasks } = status;
  const lists = new Map(history.filter(({ id }) => id.startsWith(recordIds.list)).map((record) => [record.id, record]));
  const stories = storiesOf(status, history, lists);
  const { passes, final } = passesIn(history, lists);
  const evidenceOf = (task: string) => {
    const { singly, regressionChecks } = passes.get(view.tasks.get(task)?.context.checkedBy ?? '') ?? {};
    return { evidence: [...(singly?.values() ?? [])], regressionChecks };
  };
  const count = (wanted: string) =>
    tasks.filter((task) => (task.reverted && !task.reason ? 'reverted' : task.state) === wanted).length;
  const counts = {
    landed: count('landed'),
    blocked: count('blocked'),
    waiting: tasks.filter((task) => needsPerson(task) && task.state !== 'landed').length,
    skipped: count('skipped'),
    reverted: count('reverted'),
  };

  return {
    name,
    branch,
    repos,
    state,
    reason,
    counts: {
      tasks: tasks.length,
      ...counts,
      unfinished: Object.values(counts).reduce((left, each) => left - each, tasks.length),
    },
    finalChecks: [...(state === 'done' ? final : [])].flatMap(([repo, checks]) =>
      checks.map((each) => ({ ...each, repo })),
    ),
    landed: tasks.flatMap(({ id: task, title, repo, commit, attempts, summary, checked }) =>
      commit ? { task, title, repo, commit, attempts, summary, checked, ...evidenceOf(task) } : [],
    ),
    blocked: stories.flatMap(({ id: task, title, attempts, reason, findings }) =>
      reason ? { task, title, attempts, reason, findings } : [],
    ),
    waiting: tasks.flatMap(({ id: task, title, waiting }) =>
      waiting ? { task, title, kind: waiting.kind, message: waiting.message, remedy: waiting.remedy } : [],
    ),
    pullRequests: tasks.flatMap(({ id: task, delivery }) => (delivery ? { task, ...delivery } : [])),
    skipped: tasks.flatMap(({ id: task, title, state, reverted }) =>
      state === 'skipped' && !reverted ? { task, title } : [],
    ),
    reverted: tasks.flatMap(({ id: task, title, reverted, reason }) =>
      reverted ? { task, title, ...reverted, remedy: reason?.remedy } : [],
    ),
    decisions: stories.flatMap(decisionsOf).sort((a, b) => a.at.localeCompare(b.at)),
    checkEdits: tasks.flatMap(({ id: task, commit, edits, rulings }) => {
      const allowed = describeAllowed(rulings);
      return commit && (edits || allowed.length > 0) ? { task, edits: describeEdits(edits), allowed } : [];
    }),
    leftOut: tasks.flatMap(({ id: task, leftOut = [] }) => leftOut.map((path) => ({ task, path }))),
    assumptions: tasks.flatMap(({ id: task, assumptions }) => assumptions.map((text) => ({ task, text }))),
    knownIssues: stories.flatMap(({ id: task, knownIssues }) => knownIssues.map((issue) => ({ task, ...issue }))),
    notChecked: stories.flatMap((story) => [...gapsOf(story, evidenceOf(story.id))]),
    flaky: tasks.flatMap(({ id: task, flaky }) => flaky.map((command) => ({ task, command }))),
    reviews: stories.flatMap(({ id: task, story }) =>
      story.flatMap((entry) => {
        if (entry.type !== 'review') return [];
        const { cycle, commit, outcome, isCrossChecked } = entry;
        const findings = entry.findings.map(({ id, severity, title, by, notBy, refutation }) => ({
          id,
          severity,
          title,
          by,
          notBy,
          refutation,
        }));
        return {
          task,
          cycle,
          commit,
          outcome,
          isCrossChecked,
          findings,
          panel: entry.panel.map(({ seat, verdict }) => ({ seat, verdict })),
        };
      }),
    ),
    steps: stories.flatMap(({ id: task, story }) =>
      story.flatMap((entry) => {
        if (entry.type !== 'step') return [];
        const { step, point: at, outcome, commit, summary, failure } = entry;
        return { task, step, at, outcome, commit, summary: failure?.title ?? summary };
      }),
    ),
    escalations: stories.flatMap(escalationsOf),
    time: timeOf(history, stories),
    usage,
    spend,
    warnings,
  };
}
