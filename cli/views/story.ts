import prettyMs from 'pretty-ms';
import type { Cycle } from '../../engine/read/reviews.js';
import type { Story, StoryEntry } from '../../engine/read/story.js';
import { type Denial, describeDenial } from '../../machines/denial.js';
import type { Finding } from '../../machines/finding.js';
import { sources } from '../../machines/finding-sources.js';
import { inRepo } from '../../plan/repositories.js';
import { colors, icons, indented, joinLines, lastLines, oneLine, short } from '../text.js';
import {
  attributionOf,
  checkVerdict,
  commitLine,
  decisionLine,
  executionEnding,
  gapsLines,
  leftOutLine,
  lensLines,
  needsAttention,
  outcomes,
  regressionsLine,
  retiredLine,
  rulingLines,
  signalLine,
  stepDetail,
  stepLine,
} from './phrases.js';
import { detailOf, markOf, problemView, spendOf } from './status.js';

function findingLines({ id, title, file, line, evidence, log }: Finding): string[] {
  return [
    `  ${icons.failure} ${id}  ${oneLine(title)}${line ? ` (${oneLine(file ?? '')}:${line})` : ''}`,
    ...(evidence ? [colors.dim(indented(lastLines(evidence, 15), 6))] : []),
    ...(log ? [colors.dim(`      log: ${log}`)] : []),
  ];
}

function reviewFindingLine(finding: Cycle['findings'][number]): string {
  const { id, severity, title, file, line } = finding;
  return `${id} ${severity ?? 'unlabelled'}: ${title}${file ? ` (${file}${line ? `:${line}` : ''})` : ''}; ${attributionOf(finding)}`;
}

function reviewLines({ cycle, commit, outcome, threshold, ...review }: Cycle): string[] {
  const verdicts = review.panel.map(({ seat, verdict, absence }) => `${seat}: ${verdict ?? `no verdict (${absence})`}`);
  const details = [
    verdicts.join('; ') + (review.isCrossChecked ? '' : ' (not cross-checked)'),
    ...lensLines(review.lenses),
    ...review.earlier.map(({ id, title, status }) => `${id} is ${status === 'open' ? 'still open' : status}: ${title}`),
    ...review.findings.map(reviewFindingLine),
    ...gapsLines(review.gaps),
  ];
  return [
    `  review cycle ${cycle} of ${short(commit)} ${outcomes[outcome]} ${colors.dim(`(threshold ${threshold})`)}`,
    ...details.map((line) => `    ${oneLine(line)}`),
  ];
}

const denialLines = ({ denials = [] }: { denials?: Denial[] }) =>
  denials.map((each) => `  ${oneLine(describeDenial(each))}`);

function linesOf(entry: StoryEntry): string[] {
  const time = colors.dim(new Date(entry.at).toLocaleString('sv'));
  switch (entry.type) {
    case 'attempt': {
      const kind = entry.isFree ? ', a repair that costs no attempt' : entry.role === 'remediate' && ', a remediation';
      const agent = entry.agent && oneLine(`, by ${entry.agent} (chosen by ${entry.by})`);
      const notes = [kind, entry.isContinued && ', continued', agent].filter(Boolean).join('');
      return ['', `${colors.bold(`Attempt ${entry.attempt}`)}${notes}  ${time}`];
    }
    case 'executed': {
      const said = entry.execution.account?.summary ? [`  it said: ${oneLine(entry.execution.account.summary)}`] : [];
      const assumed = entry.execution.assumptions.map((each) => `  it assumed: ${oneLine(each)}`);
      return [`  ${oneLine(executionEnding(entry.execution))}`, ...said, ...denialLines(entry.execution), ...assumed];
    }
    case 'committed':
      return [`  ${commitLine(entry)}`];
    case 'leftOut':
      return [`  ${oneLine(leftOutLine(entry.paths))}`];
    case 'ruling':
      return rulingLines(entry).map((line, index) => `${index > 0 ? '    ' : '  '}${oneLine(line)}`);
    case 'check': {
      const { command, failure, exit, ms, tree, origin, owner } = entry.evidence;
      const whose = origin === 'regression' ? `, a check of ${owner},` : '';
      return [
        `  \`${oneLine(command)}\`${whose} ${checkVerdict(entry)} ${colors.dim(`(tree ${short(tree)}, exit ${exit ?? 'none'}, ${prettyMs(ms)})`)}`,
        // A failure's finding has them in its evidence.
        ...(failure ? [] : denialLines(entry.evidence)),
      ];
    }
    case 'regressions':
      return [`  ${regressionsLine(entry)} ${colors.dim(`(tree ${short(entry.tree)}, ${prettyMs(entry.ms)})`)}`];
    case 'ledger':
      return [`  commit ${short(entry.commit)} needed no new check: the same tree had passed the same checks`];
    case 'retired':
      return [`  ${retiredLine(entry)}`];
    case 'findings':
      return entry.findings.flatMap(findingLines);
    case 'review':
      return reviewLines(entry);
    case 'step': {
      const detail = stepDetail(entry);
      return [
        `  ${oneLine(stepLine(entry))}  ${time}`,
        ...(detail ? [colors.dim(indented(lastLines(detail, 40), 6))] : []),
      ];
    }
    case 'awaitsSignal':
      return [`  ${oneLine(signalLine(entry))}${entry.summary && oneLine(`: ${entry.summary.slice(0, 600)}`)}`];
    case 'fixes':
      return [`  its findings went to ${entry.tasks.join(', ')}`];
    case 'settled':
      return [`  the remediation is settled: ${entry.settlement.replace('-', ' ')}`];
    case 'decision':
      return ['', `${oneLine(decisionLine(entry))}  ${time}`];
    case 'blocked':
      return [`  blocked: ${oneLine(entry.message)}`];
    case 'delivery':
    case 'reverted':
      return [`  ${oneLine(entry.message)}  ${time}`];
    case 'notReverted':
      return [`  not reverted: ${oneLine(entry.message)}`];
    case 'landed':
      return [`  ${icons.ok} landed as ${short(entry.commit)}  ${time}`];
  }
}

export function storyView(task: Story): string {
  const waivable = task.state === 'blocked' ? task.findings.filter(({ source }) => sources[source].waivable) : [];
  const brief = task.reason ? { ...task, reason: { ...task.reason, evidence: undefined } } : task;
  const summary = needsAttention(task)
    ? problemView(brief).replace(/The whole story: \S+ why \S+ +/, '')
    : `${markOf(task)} ${task.id}  ${detailOf(task)}`;
  const spent = spendOf(task.usage);
  const hasBlockedWork = task.state === 'blocked' && task.work;
  const choices = joinLines(
    summary,
    task.waiting && !needsAttention(task) && `  Next: ${task.waiting.remedy}`,
    waivable.map(({ id }) => `  If that finding is fine by you: ashore waive ${task.id} ${id}`),
    hasBlockedWork && `  Check its commit again, with no executor: ashore retry ${task.id} --recheck`,
    hasBlockedWork && `  Or work on it yourself: ashore claim ${task.id}`,
  );
  const asArchived = `${summary.split('\n', 1)}\nThis is from the archived run ${task.archive}.`;
  return [
    `${colors.bold(task.id)}${task.id.includes(':') ? '' : inRepo(task.repo)}: ${oneLine(task.title)}`,
    ...task.story.flatMap(linesOf),
    ...(task.reason?.evidence && task.findings.length === 0 ? [colors.dim(indented(task.reason.evidence, 6))] : []),
    '',
    joinLines(spent && `Spent: ${spent}`, task.archive ? asArchived : choices),
  ].join('\n');
}
