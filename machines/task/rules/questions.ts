import { manual } from '../../../plan/agents.js';
import type { Ruling } from '../../comparison.js';
import { type Finding, isQuestion } from '../../finding.js';
import { present } from '../../present.js';
import type { Commission } from '../../reading/context.js';
import type { Opinion } from '../../review/context.js';
import type { TaskContext, Update } from '../context.js';

// Some findings are questions: an edit to the checks, or a conflict settled by dropping one side, may be just what the
// task asks for. The agent gives its reason, and a judge or a person rules on it.

/** The agent whose work this is. A command is the user's own, and a person answers for what they submit. */
export function answerableAgent({ policy, agent, execution }: TaskContext): string | null {
  const isSubmitted = execution?.outcome.kind === 'finished';
  const name = agent && (agent.agent !== manual || isSubmitted) ? agent.agent : policy?.agent;
  return policy?.kind === 'agent' && name && name !== manual ? name : null;
}

function unsettled({ waived, rulings = [] }: TaskContext, findings: Finding[] = []): Finding[] {
  const allowed = rulings.flatMap(({ isAllowed, findings }) => (isAllowed ? findings.map(({ id }) => id) : []));
  return findings.filter(({ id }) => !waived.includes(id) && !allowed.includes(id));
}

const objectionsIn = (context: TaskContext) => unsettled(context, context.comparison?.objections);

export const questionsIn = (context: TaskContext) => [
  ...objectionsIn(context),
  ...unsettled(context, context.comparison?.doubts),
];

export const needsRetest = (context: TaskContext) => {
  const finding = context.comparison?.asBefore?.finding;
  return finding !== undefined && unsettled(context, [finding]).length > 0;
};

export const needsPreview = (context: TaskContext) => needsRetest(context) && context.comparison?.atEnd !== undefined;

/** A check `at: end` may fail until later tasks have landed, so it is run as it was only if it passes on the work. */
export function afterPassedPreview({ comparison }: TaskContext): Update {
  const { variant, finding } = present(comparison?.asBefore);
  return { comparison: { ...present(comparison), asBefore: { variant: { ...variant, withEnd: true }, finding } } };
}

/** A check that failed as it is on the base shows that the change depends on its edits. */
export function afterFailedRetest({ comparison }: TaskContext, [failed]: Finding[]): Update {
  const { asBefore, objections, doubts, ...rest } = present(comparison);
  const { finding } = present(asBefore);
  const { title, evidence, log } = present(failed);
  const explained = `${finding.evidence}\n\nWith those as they are on the base, ${title}:\n\n${evidence}`;
  const objection = { ...finding, evidence: explained, log };
  return { comparison: { ...rest, asBefore, doubts, objections: [objection, ...objections] } };
}

const idsOf = (findings: Array<{ id: string }>) => findings.map(({ id }) => id).join();

/** The same questions are never put to a judge twice, so that an agent cannot ask until it gets a yes. */
export const refusalOf = ({ rulings = [] }: TaskContext, findings: Finding[]) =>
  rulings.find((ruling) => !ruling.isAllowed && idsOf(ruling.findings) === idsOf(findings));

export const lacksReason = (context: TaskContext) => objectionsIn(context).length > 0 && !context.plea;

/** The findings that go back to the agent, with the refusal if there has been one. */
export function findingsToAnswer(context: TaskContext): Finding[] {
  const questions = questionsIn(context);
  const refusal = refusalOf(context, questions);
  if (!refusal) return objectionsIn(context);
  const said = `${refusal.by} ruled that the task does not ask for this${refusal.why ? `: ${refusal.why}` : '.'}`;
  return questions.map((finding) => ({ ...finding, evidence: `${finding.evidence}\n\n${said}`.trim() }));
}

/** What an agent says after it was given a question is its reason. That alone is worth judging, unless it was refused. */
export function pleaIn(context: TaskContext): { plea: string; isNews: boolean } | undefined {
  const { findings, execution } = context;
  const plea = execution?.account?.summary || execution?.summary;
  if (!plea || execution?.outcome.kind !== 'finished' || !findings.some(isQuestion)) return undefined;
  return { plea, isNews: findings.every(isQuestion) && !refusalOf(context, findings) };
}

export const commissionOf = (context: TaskContext): Commission => ({
  role: 'review',
  seat: 'the judge',
  agent: present(context.comparison?.judge),
  lens: 'judge',
  work: present(context.work),
  cycle: (context.rulings?.length ?? 0) + 1,
  threshold: 'P1',
  assumptions: [],
  checkedBy: null,
  findings: questionsIn(context).map((finding) => ({ ...finding, by: [], isBlocking: true })),
  earlierCommit: null,
  conversation: null,
  plea: context.plea || context.account?.summary || '',
  refusals: context.rulings?.flatMap(({ isAllowed, by, why }) => (isAllowed ? [] : `${by}: ${why}`)),
});

export function afterRuling(context: TaskContext, said: Omit<Ruling, 'findings'>): Update {
  const findings = questionsIn(context).map(({ id, source, title }) => ({ id, source, title }));
  return { rulings: [...(context.rulings ?? []), { ...said, findings }].slice(-10) };
}

export function afterJudging(context: TaskContext, [opinion]: Opinion[]): Update {
  if (!opinion?.answer) return { comparison: { ...present(context.comparison), absence: opinion?.absence?.message } };
  const { verdict, findings, summary } = opinion.answer;
  const isAllowed = verdict === 'pass' && findings.every(({ severity }) => severity === 'P2' || severity === 'P3');
  const why = summary || findings.map(({ title, detail }) => [title, detail].filter(Boolean).join(': ')).join('; ');
  return afterRuling(context, { isAllowed, by: opinion.agent, why: why.slice(0, 1000) });
}

/** A reason that was accepted stands for later repairs too, so that the agent is not paid to give it again. */
export const afterSettling = ({ plea, rulings }: TaskContext): Update => ({
  findings: [],
  conflicts: undefined,
  plea: plea && rulings?.at(-1)?.isAllowed ? plea : undefined,
});
