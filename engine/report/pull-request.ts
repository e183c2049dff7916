import type { Description } from '../../actors/forge/forge.js';
import type { Finding } from '../../machines/finding.js';
import type { Report } from '../read/report-schema.js';
import { type Block, documentOf, list, messagesIn, paragraph } from './document.js';
import { markdownOf } from './markdown.js';
import { oneLine } from './text.js';

/** `commands` are the checks that passed on the pushed commit's tree. */
interface Pushed {
  commit: string;
  tree: string;
  commands: string[];
}

const section = (text: string, items: string[]): Block[] =>
  items.length > 0 ? [{ type: 'heading', text }, ...list(items)] : [];

function checksSummary({ commit, tree, commands }: Pushed): Block[] {
  if (commands.length === 0) return [paragraph(`The plan has no check for commit ${commit}.`)];
  const text = `These checks passed on tree ${tree}, that of commit ${commit}. They say nothing of later commits, here or on the base.`;
  return [paragraph(text), ...list(commands)];
}

/** Inserts a word joiner, so that on GitHub `@team` notifies nobody and `fixes #12` closes nothing. */
const disarmMentions = (text: string) => text.replace(/@(?=\w)|#(?=\d)|\bGH-(?=\d)|\/issues\/(?=\d)/gi, '$&\u2060');

/** Cuts each text to `limit` characters, and each list or table to `limit / 5` rows. */
function shortened(block: Block, limit: number): Block[] {
  const cut = (text: string) => (text.length > limit ? `${text.slice(0, limit).replace(/\p{Cs}$/u, '')}…` : text);
  const clip = (text: string) => disarmMentions(cut(text));
  const rows = Math.ceil(limit / 5);
  const rest = ({ length }: unknown[]) => (length > rows ? [paragraph(`And ${length - rows} more.`)] : []);
  switch (block.type) {
    case 'list':
      return [{ ...block, items: block.items.slice(0, rows).map(clip) }, ...rest(block.items)];
    case 'table': {
      const kept = block.rows.slice(0, rows).map((row) => row.map((cell) => [cell].flat().slice(0, rows).map(clip)));
      return [{ ...block, rows: kept }, ...rest(block.rows)];
    }
    default:
      return [{ ...block, text: (block.type === 'code' ? cut : clip)(block.text) }];
  }
}

/** Shortens all sections equally, so that a long table of tasks does not crowd out the known issues. */
export function renderWithin(blocks: Block[], maxLength: number): string {
  const note = paragraph('This is shortened to fit. For all of it: ashore report');
  const whole = markdownOf(blocks.flatMap((block) => shortened(block, Number.POSITIVE_INFINITY)));
  if (whole.length <= maxLength) return whole;
  for (let limit = 4000; limit > 50; limit = Math.floor(limit * 0.8)) {
    const text = markdownOf([...blocks.flatMap((block) => shortened(block, limit)), note]);
    if (text.length <= maxLength) return text;
  }
  return markdownOf([note]).slice(0, Math.max(0, maxLength));
}

export function runDescription(report: Report, titles: string[], pushed: Pushed): Description {
  const [first = report.name, ...more] = titles;
  const document = documentOf(report, messagesIn('en'));
  const opening = document.findIndex(({ type }) => type === 'heading');
  return {
    title: oneLine(more.length > 0 ? `${report.name}: ${first}, and ${more.length} more` : first),
    body: (maxLength) => renderWithin(document.toSpliced(opening, 0, ...checksSummary(pushed)), maxLength),
  };
}

interface TaskFacts {
  /** The run's name. */
  name: string;
  id: string;
  title: string;
  /** The task's prompt or command. */
  asked: string;
  summary?: string;
  /** Its edits to the checks, and who allowed them. */
  checkEdits: string[];
  assumptions: string[];
  knownIssues: Finding[];
  flaky: string[];
  /** The number of the issue that it came from. */
  issue?: number;
}

export function taskDescription(task: TaskFacts, pushed: Pushed): Description {
  const { sections, unlabelled } = messagesIn('en');
  const issues = task.knownIssues.map(
    ({ severity, title, file }) => `${severity ?? unlabelled}: ${title}${file ? ` (${file})` : ''}`,
  );
  const blocks: Block[] = [
    paragraph(`The task ${task.id} of the run ${task.name}:`),
    { type: 'code', text: task.asked.trimEnd() },
    ...(task.summary ? [paragraph(task.summary)] : []),
    ...checksSummary(pushed),
    ...section(sections.checkEdits, task.checkEdits),
    ...section(sections.knownIssues, issues),
    ...section(sections.assumptions, task.assumptions),
    ...section(sections.flaky, task.flaky),
  ];
  const closes = task.issue === undefined ? '' : `Closes #${task.issue}.\n\n`;
  return {
    title: oneLine(task.title) || task.id,
    body: (maxLength) => closes + renderWithin(blocks, maxLength - closes.length),
  };
}
