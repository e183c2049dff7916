import { type Finding, findingOf } from '../finding.js';
import type { Answer, Opinion, Remark, ReviewContext, ReviewFinding, ReviewPolicy } from './context.js';

// Turns the opinions of the panel, the critic and the skeptic into findings.

type Update = Partial<ReviewContext>;

function blocks({ threshold }: ReviewPolicy, { severity }: Remark, verdict: Answer['verdict']): boolean {
  if (severity === null) return true;
  // A `pass` that lists a serious finding is no approval, even where no threshold is set.
  return threshold === 'none' ? verdict === 'fail' || severity <= 'P2' : severity <= threshold;
}

const wordsOf = (title: string) => new Set(title.toLowerCase().match(/[\p{L}\p{N}_]+/gu));

/** Two reviewers seldom use the same words, so findings at the same place need only be half alike. */
function isSame(a: Pick<Finding, 'title' | 'file' | 'line'>, b: Pick<Finding, 'title' | 'file' | 'line'>): boolean {
  if (a.file !== b.file) return false;
  const [ours, theirs] = [wordsOf(a.title), wordsOf(b.title)];
  const shared = [...ours].filter((word) => theirs.has(word)).length;
  const likeness = shared / Math.max(1, ours.size + theirs.size - shared);
  const isNear = a.line !== undefined && b.line !== undefined && Math.abs(a.line - b.line) <= 2;
  return a.title === b.title || likeness >= (isNear ? 0.5 : 0.85);
}

const distance = (a: { line?: number }, b: { line?: number }) =>
  a.line === undefined || b.line === undefined ? 0 : Math.abs(a.line - b.line);

/**
 * Tells the same mistake in two places from a duplicate. Two reviewers may cite one place up to 20 lines apart, but one
 * reviewer who cites two lines means two places.
 */
const areApart = (a: ReviewFinding, b: ReviewFinding) =>
  distance(a, b) > (a.by.some((seat) => b.by.includes(seat)) ? 0 : 20);

const earlierOf = ({ memory }: ReviewContext) => memory?.open ?? [];

function findingFrom(context: ReviewContext, remark: Remark, seat: string, verdict: Answer['verdict']): ReviewFinding {
  const { title, detail: evidence, file, line, severity } = remark;
  const found = findingOf('review', context.work.commit, { title, evidence, file, line });
  // A repair moves lines, so an earlier finding matches at any distance.
  const known = earlierOf(context).toSorted((a, b) => distance(a, remark) - distance(b, remark));
  const id = (known.find((each) => each.id === remark.id) ?? known.find((each) => isSame(each, remark)) ?? found).id;
  return { ...found, id, severity, by: [seat], isBlocking: blocks(context.policy, remark, verdict) };
}

const duplicateIn = (findings: ReviewFinding[], finding: ReviewFinding) =>
  findings
    .filter((each) => (each.id === finding.id || isSame(each, finding)) && !areApart(each, finding))
    .sort((a, b) => distance(a, finding) - distance(b, finding))[0];

/** Ids come from titles, so a finding with a repeated title gets its line added to its id. */
const withUniqueId = (findings: ReviewFinding[], finding: ReviewFinding): ReviewFinding =>
  findings.some(({ id }) => id === finding.id)
    ? { ...finding, id: findingOf('review', finding.commit, { ...finding, extent: String(finding.line) }).id }
    : finding;

/** Adds a finding, or merges it with its duplicate: the more severe one wins, and both reviewers are credited. */
function withFinding(findings: ReviewFinding[], finding: ReviewFinding, duplicate: ReviewFinding | undefined) {
  if (!duplicate) return [...findings, withUniqueId(findings, finding)];
  const isMoreSevere =
    finding.isBlocking === duplicate.isBlocking
      ? (finding.severity ?? 'P9') < (duplicate.severity ?? 'P9')
      : finding.isBlocking;
  const evidence = duplicate.evidence.includes(finding.evidence)
    ? duplicate.evidence
    : `${duplicate.evidence}\n\n${finding.evidence}`.trim().slice(0, 4000);
  const merged = {
    ...(isMoreSevere ? finding : duplicate),
    id: duplicate.id,
    evidence,
    by: [...new Set([...duplicate.by, ...finding.by])],
  };
  return findings.map((each) => (each === duplicate ? merged : each));
}

const applyWaivers = ({ waived }: ReviewContext, findings: ReviewFinding[]) =>
  findings.map((finding) => (waived.includes(finding.id) ? { ...finding, isBlocking: false } : finding));

/** The earlier findings that a reviewer says are still open. */
const upheldBy = (context: ReviewContext, answer: Answer): Remark[] =>
  earlierOf(context)
    .filter(({ id }) => answer.earlier.some((each) => each.id === id && each.status === 'open'))
    .map((finding) => ({ ...finding, detail: finding.evidence, isPlaced: true }));

const unexplained: Remark = {
  severity: null,
  title: 'the reviewer failed the change, and named no finding',
  detail: '',
  isPlaced: false,
};

function raisedByPanel(context: ReviewContext): ReviewFinding[] {
  const fromEach = (remarksOf: (answer: Answer) => Remark[]) =>
    context.opinions.flatMap(({ seat, answer }) =>
      answer ? remarksOf(answer).map((remark) => findingFrom(context, remark, seat, answer.verdict)) : [],
    );
  const isUnexplained = (answer: Answer) =>
    answer.verdict === 'fail' && answer.findings.length + upheldBy(context, answer).length === 0;

  let findings: ReviewFinding[] = [];
  for (const finding of fromEach((answer) => (isUnexplained(answer) ? [unexplained] : answer.findings)))
    findings = withFinding(findings, finding, duplicateIn(findings, finding));
  for (const finding of fromEach((answer) => upheldBy(context, answer))) {
    const duplicate = findings.find(({ id }) => id === finding.id);
    findings = withFinding(findings, finding, duplicate);
  }
  return applyWaivers(context, findings);
}

export function afterPanel(context: ReviewContext): Update {
  const raised = raisedByPanel(context);
  const said = context.opinions.flatMap(({ answer }) => answer?.earlier ?? []);
  const earlier = earlierOf(context).map(({ id, title, isBlocking }) => {
    const word = said.find((each) => each.id === id)?.status;
    // The panel was shown each blocking finding, so one that nobody mentions counts as fixed. Nobody was asked to
    // repair a milder one, so that stays open until a reviewer says that it is gone.
    const status = raised.some((finding) => finding.id === id)
      ? 'open'
      : (word ?? (isBlocking && !context.waived.includes(id) ? 'fixed' : 'open'));
    return { id, title, status };
  });
  const carried = earlierOf(context).filter(
    ({ id }, index) => earlier[index]?.status === 'open' && !raised.some((each) => each.id === id),
  );
  return { earlier, findings: [...raised, ...carried.map((finding) => ({ ...finding, isBlocking: false }))] };
}

/** A gap becomes a finding only if it points at a real file and says what is wrong there. */
function judgeGap({ file, isPlaced, detail }: Remark) {
  if (isPlaced) return detail ? 'merged' : 'unverified';
  return file === undefined ? 'unverified' : 'rejected';
}

export function afterCritic(context: ReviewContext, { answer }: Opinion): Update {
  if (!answer) return {};
  let { findings } = context;
  const gaps: NonNullable<ReviewContext['gaps']> = [];
  for (const remark of answer.findings) {
    const finding = findingFrom(context, remark, 'critic', answer.verdict);
    const duplicate = duplicateIn(findings, finding);
    const is = duplicate ? 'duplicate' : judgeGap(remark);
    gaps.push({ id: (duplicate ?? withUniqueId(findings, finding)).id, title: remark.title, is });
    if (is === 'duplicate' || is === 'merged') findings = withFinding(findings, finding, duplicate);
  }
  const earlier = context.earlier.map((each) =>
    findings.some(({ id }) => id === each.id) ? { ...each, status: 'open' as const } : each,
  );
  return { findings: applyWaivers(context, findings), gaps, earlier };
}

/** A refutation needs evidence. Anything less, silence included, upholds the finding. */
export function afterSkeptic({ findings, gaps, earlier }: ReviewContext, { answer }: Opinion): Update {
  const evidenceAgainst = (id: string) =>
    findings.some((finding) => finding.id === id && finding.isBlocking)
      ? answer?.refutations.find((each) => each.id === id && each.evidence !== '')?.evidence
      : undefined;
  return {
    findings: findings.map((finding) =>
      evidenceAgainst(finding.id)
        ? { ...finding, isBlocking: false, refutation: evidenceAgainst(finding.id) }
        : finding,
    ),
    gaps:
      gaps?.map((gap) => (gap.is === 'merged' && evidenceAgainst(gap.id) ? { ...gap, is: 'rejected' } : gap)) ?? null,
    earlier: earlier.map((each) => (evidenceAgainst(each.id) ? { ...each, status: 'withdrawn' } : each)),
  };
}
