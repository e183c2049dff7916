import type { Description } from '../../actors/forge/forge.js';
import type { Finding } from '../../machines/finding.js';
import type { Report } from '../read/report-schema.js';
import { type Block, documentOf, messagesIn, paragraph } from './document.js';
import { markdownOf } from './markdown.js';
import { oneLine } from './text.js';

/** The commit that is pushed, and the commands that passed on its tree. */
export interface Pushed {
  commit: string;
  tree: string;
  commands: string[];
}

const section = (text: string, items: string[]): Block[] =>
  items.length > 0
    ? [
        { type: 'heading', text },
        { type: 'list', items },
      ]
    : [];

function promiseOf({ commit, tree, commands }: Pushed): Block[] {
  if (commands.length === 0) return [paragraph(`The plan has no check for commit ${commit}.`)];
  return [
    paragraph(
      `These checks passed on tree ${tree}, that of commit ${commit}. They say nothing of later commits, here or on the base.`,
    ),
    { type: 'list', items: commands },
  ];
}

/** With a word joiner in it, `@team` notifies nobody, and `fixes #12` closes nothing. */
const inert = (text: string) => text.replace(/@(?=\w)|#(?=\d)|\bGH-(?=\d)|\/issues\/(?=\d)/gi, '$&\u2060');

/** The block with no text longer than `most` characters, and no more than a fifth as many rows. */
function shortened(block: Block, most: number): Block[] {
  const cut = (text: string) => (text.length > most ? `${text.slice(0, most).replace(/\p{Cs}$/u, '')}…` : text);
  const clip = (text: string) => inert(cut(text));
  const rows = Math.ceil(most / 5);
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

/** Every section gives way alike, so that a long table of tasks does not crowd out the known issues. */
function fitted(blocks: Block[], room: number): string {
  const note = paragraph('This is shortened to fit. For all of it: ashore report');
  const whole = markdownOf(blocks.flatMap((block) => shortened(block, Number.POSITIVE_INFINITY)));
  if (whole.length <= room) return whole;
  for (let most = 4000; most > 50; most = Math.floor(most * 0.8)) {
    const text = markdownOf([...blocks.flatMap((block) => shortened(block, most)), note]);
    if (text.length <= room) return text;
  }
  return markdownOf([note]).slice(0, Math.max(0, room));
}

export function runDescription(report: Report, titles: string[], pushed: Pushed): Description {
  const [first = report.name, ...more] = titles;
  const document = documentOf(report, messagesIn('en'));
  const opening = document.findIndex(({ type }) => type === 'heading');
  return {
    title: oneLine(more.length > 0 ? `${report.name}: ${first}, and ${more.length} more` : first),
    body: (room) => fitted(document.toSpliced(opening, 0, ...promiseOf(pushed)), room),
  };
}

interface TaskFacts {
  /** The run's. */
  name: string;
  id: string;
  title: string;
  /** Its prompt or its command. */
  asked: string;
  assumptions: string[];
  knownIssues: Finding[];
  flaky: string[];
}

export function taskDescription(task: TaskFacts, pushed: Pushed): Description {
  const { sections, unlabelled } = messagesIn('en');
  const issues = task.knownIssues.map(
    ({ severity, title, file }) => `${severity ?? unlabelled}: ${title}${file ? ` (${file})` : ''}`,
  );
  const blocks: Block[] = [
    paragraph(`The task ${task.id} of the run ${task.name}:`),
    { type: 'code', text: task.asked.trimEnd() },
    ...promiseOf(pushed),
    ...section(sections.knownIssues, issues),
    ...section(sections.assumptions, task.assumptions),
    ...section(sections.flaky, task.flaky),
  ];
  return { title: oneLine(task.title) || task.id, body: (room) => fitted(blocks, room) };
}
