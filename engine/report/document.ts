import { createRequire } from 'node:module';
import prettyMs from 'pretty-ms';
import { branchesOf } from '../../plan/repositories.js';
import type { Report } from '../read/report-schema.js';
import type english from './messages/en.json';
import { lastLines, short } from './text.js';

type Messages = typeof english;

// Uses `require`, because Node 20 warns about every imported JSON module.
export const messagesIn = (lang: 'en' | 'ko'): Messages => createRequire(import.meta.url)(`./messages/${lang}.json`);

/** A piece of a report, before it is rendered as Markdown or HTML. Its text holds no markup. */
export type Block =
  | { type: 'title' | 'heading' | 'subheading' | 'verdict' | 'paragraph' | 'code'; text: string }
  | { type: 'list'; items: string[] }
  /** A cell that is a list has one item a line. */
  | { type: 'table'; head: string[]; rows: Array<Array<string | string[]>> };

const fill = (message: string, values: object) =>
  message.replace(/\{(\w+)\}/g, (_, key) => String(Reflect.get(values, key)));
const dollars = (usd: number) => `$${usd.toFixed(2)}`;
export const paragraph = (text: string): Block => ({ type: 'paragraph', text });
export const list = (items: string[]): Block[] => (items.length > 0 ? [{ type: 'list', items }] : []);

/** One table row. Each key selects a column heading from the messages. */
type Row = Partial<Record<keyof Messages['columns'], string | number | string[]>>;

function table<Item>({ columns }: Messages, items: Item[], rowOf: (item: Item) => Row): Block[] {
  const rows = items.map(rowOf);
  if (!rows[0]) return [];
  const head = Object.keys(rows[0]).map((key) => Reflect.get(columns, key));
  const cells = rows.map((row) => Object.values(row).map((cell) => (Array.isArray(cell) ? cell : String(cell))));
  return [{ type: 'table', head, rows: cells }];
}

const passed = (messages: Messages, { command, exit, ms, tree }: Report['finalChecks'][number]) =>
  ms === null
    ? fill(messages.passedUntimed, { command, exit, tree: short(tree) })
    : fill(messages.passed, { command, exit, time: prettyMs(ms), tree: short(tree) });

type Checks = Pick<Report['landed'][number], 'evidence' | 'regressionChecks'>;

function evidenceOf(messages: Messages, { evidence, regressionChecks: count }: Checks) {
  const lines = evidence.map((each) => passed(messages, each));
  if (count) lines.push(fill(messages.regressionsPassed, { count }));
  return lines.length > 0 ? lines : messages.noEvidence;
}

function verdictOf(report: Report, messages: Messages): Block[] {
  const { state, counts, finalChecks, reason } = report;
  const reverted = report.reverted.length;
  // A reverted task counts as blocked until a person retries or skips it.
  const blocked = counts.blocked - (reverted - counts.reverted);
  const final =
    state !== 'done' ? messages.finalNotYet : finalChecks.length > 0 ? messages.finalPassed : messages.finalNone;
  return [
    { type: 'title', text: fill(messages.title, report) },
    { type: 'verdict', text: fill(messages.verdict[state], { ...report, ...counts, branch: branchesOf(report) }) },
    ...(counts.landed < counts.tasks ? [paragraph(fill(messages.counts, { ...counts, blocked, reverted }))] : []),
    ...(reason ? [paragraph(reason.message), paragraph(fill(messages.next, reason))] : []),
    paragraph(final),
    ...list(finalChecks.map((each) => (each.repo ? `${each.repo}: ` : '') + passed(messages, each))),
  ];
}

const blockedOf = ({ blocked }: Report, messages: Messages) =>
  blocked
    .filter(({ reason }) => reason.kind !== 'reverted')
    .flatMap(({ task, attempts, reason, findings }): Block[] => [
      { type: 'subheading', text: fill(messages.blockedAfter, { task, attempts, kind: reason.kind }) },
      paragraph(reason.message),
      ...(findings.length > 1 ? list(findings.map(({ id, title }) => `${id}: ${title}`)) : []),
      ...(reason.evidence ? [{ type: 'code', text: lastLines(reason.evidence, 15) } satisfies Block] : []),
      paragraph(fill(messages.next, reason)),
    ]);

function reviewsOf({ reviews }: Report, messages: Messages): Block[] {
  const describe = ({ severity, title, by, notBy, refutation }: Report['reviews'][number]['findings'][number]) => {
    const message = notBy.length > 0 ? messages.differed : by.length > 1 ? messages.agreed : messages.raised;
    const finding = fill(message, {
      title: `${severity ?? messages.unlabelled}: ${title}`,
      by: by.join(', '),
      notBy: notBy.join(', '),
    });
    return refutation ? fill(messages.refuted, { finding, refutation }) : finding;
  };
  return table(messages, reviews, (each) => ({
    task: each.task,
    cycle: each.cycle,
    outcome: messages.outcomes[each.outcome],
    verdicts: [
      ...each.panel.map(({ seat, verdict }) => `${seat}: ${messages.verdicts[verdict ?? 'none']}`),
      ...(each.isCrossChecked ? [] : [messages.notCrossChecked]),
    ],
    findings: each.findings.map(describe),
  }));
}

function costOf({ time, usage, spend }: Report, messages: Messages): Block[] {
  const count = (tokens: number) => tokens.toLocaleString('en');
  const price = ({ usd, unpriced }: Report['usage']) =>
    [(usd > 0 || unpriced === 0) && dollars(usd), unpriced > 0 && messages.noPrice].filter(Boolean).join(' + ');
  const sentences = [
    fill(messages.total, { time: prettyMs(time.ms), usd: dollars(usage.usd), tokens: count(usage.tokens) }),
    usage.unpriced > 0 && fill(messages.unpriced, usage),
    usage.estimated && fill(messages.estimated, { estimated: dollars(usage.estimated) }),
  ];
  return [
    paragraph(sentences.filter(Boolean).join(' ')),
    ...table(messages, spend, ({ task, role, model, ...used }) => ({
      task,
      role,
      model,
      cost: price(used),
      tokens: count(used.tokens),
    })),
    ...table(messages, time.tasks, ({ task, ms }) => ({ task, time: prettyMs(ms) })),
  ];
}

export function documentOf(report: Report, messages: Messages): Block[] {
  const section = (name: keyof Messages['sections'], blocks: Block[]): Block[] => [
    { type: 'heading', text: messages.sections[name] },
    ...(blocks.length > 0 ? blocks : [paragraph(messages.none)]),
  ];
  const optionalSection: typeof section = (name, blocks) => (blocks.length > 0 ? section(name, blocks) : []);
  const commandsIn = (remedy: string) => remedy.split(/ {4}/);

  const landed = table(messages, report.landed, ({ task, title, repo, commit, attempts, ...checks }) => ({
    task,
    title,
    commit: [repo, short(commit)].filter(Boolean).join('@'),
    attempts,
    evidence: evidenceOf(messages, checks),
  }));
  const pullRequests = table(messages, report.pullRequests, ({ task, state, url, checked, merge }) => ({
    task,
    pullRequest: url ?? '',
    outcome: merge
      ? fill(messages.delivery[merge.isChecked ? 'asChecked' : 'otherwise'], { commit: short(merge.commit) })
      : messages.delivery[state],
    checkedTree: short(checked?.tree ?? ''),
  }));
  const waiting = table(messages, report.waiting, ({ task, message, remedy }) => ({
    task,
    what: message,
    next: commandsIn(remedy),
  }));
  const skipped = table(messages, report.skipped, ({ task, title }) => ({ task, title }));
  const reverted = table(messages, report.reverted, ({ task, title, landed, commit, remedy }) => ({
    task,
    title,
    commit: short(landed),
    revertedBy: short(commit),
    next: commandsIn(remedy ?? ''),
  }));
  const decisions = table(messages, report.decisions, ({ task, decision, by, detail, question }) => ({
    task,
    decision,
    by,
    what: [question ?? [], detail].flat(),
  }));
  const checkEdits = table(messages, report.checkEdits, ({ task, edits, allowed }) => ({
    task,
    file: edits,
    decision: allowed,
  }));
  const leftOut = table(messages, report.leftOut, ({ task, path }) => ({ task, file: path }));
  const assumptions = table(messages, report.assumptions, ({ task, text }) => ({ task, what: text }));
  const knownIssues = table(messages, report.knownIssues, ({ task, severity, title, file = '' }) => ({
    task,
    severity: severity ?? messages.unlabelled,
    what: title,
    file,
  }));
  const gaps = table(messages, report.notChecked, (gap) => ({
    task: gap.task,
    what: fill(messages.gaps[gap.kind], gap),
  }));
  const flaky = table(messages, report.flaky, ({ task, command }) => ({ task, check: command }));
  const steps = table(messages, report.steps, ({ task, step, at, outcome, commit, summary }) => ({
    task,
    step: `${step} (${at})`,
    commit: short(commit),
    outcome: messages.stepOutcomes[outcome],
    what: summary.length > 600 ? `${summary.slice(0, 600)} …` : summary,
  }));
  const escalations = table(messages, report.escalations, ({ task, attempt, agent, by }) => ({
    task,
    attempt,
    agent,
    by,
  }));
  return [
    ...verdictOf(report, messages),
    ...section('landed', landed),
    ...optionalSection('pullRequests', pullRequests),
    ...section('blocked', blockedOf(report, messages)),
    ...optionalSection('waiting', waiting),
    ...optionalSection('skipped', skipped),
    ...optionalSection('reverted', reverted),
    ...optionalSection('decisions', decisions),
    ...optionalSection('checkEdits', checkEdits),
    ...optionalSection('leftOut', leftOut),
    ...section('assumptions', assumptions),
    ...section('knownIssues', knownIssues),
    ...section('notChecked', gaps),
    ...section('flaky', flaky),
    ...section('reviews', reviewsOf(report, messages)),
    ...optionalSection('steps', steps),
    ...section('escalations', escalations),
    ...section('cost', costOf(report, messages)),
    ...optionalSection('warnings', list(report.warnings)),
  ];
}
