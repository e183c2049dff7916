import { type Finding, findingOf } from '../finding.js';
import type { Answer, Opinion, Remark, ReviewContext, ReviewFinding, ReviewPolicy } from './context.js';

// How opinions become findings: thresholds, duplicates, earlier findings, the critic's gaps, the skeptic's refutations.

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

/** The same mistake may be made in two places. Two reviewers may point at one from a few lines apart, but one does not. */
const areApart = (a: ReviewFinding, b: ReviewFinding) =>
  distance(a, b) > (a.by.some((seat) => b.by.includes(seat)) ? 0 : 20);

const earlierOf = ({ memory }: ReviewContext) => memory?.open ?? [];

function findingFrom(context: ReviewContext, remark: Remark, seat: string, verdict: Answer['verdict']): ReviewFinding {
  const { title, detail: evidence, file, line, severity } = remark;
  const found = findingOf('review', context.work.commit, { title, evidence, file, line });
  // A repair moves lines, so an earlier finding is known at any distance.
  const known = earlierOf(context).toSorted((a, b) => distance(a, remark) - distance(b, remark));
  const id = (known.find((each) => each.id === remark.id) ?? known.find((each) => isSame(each, remark)) ?? found).id;
  return { ...found, id, severity, by: [seat], isBlocking: blocks(context.policy, remark, verdict) };
}

const twinIn = (findings: ReviewFinding[], finding: ReviewFinding) =>
  findings
    .filter((each) => (each.id === finding.id || isSame(each, finding)) && !areApart(each, finding))
    .sort((a, b) => distance(a, finding) - distance(b, finding))[0];

/** Its id comes from its title, which a finding at another line may have too. */
const withOwnId = (findings: ReviewFinding[], finding: ReviewFinding): ReviewFinding =>
  findings.some(({ id }) => id === finding.id)
    ? { ...finding, id: findingOf('review', finding.commit, { ...finding, extent: String(finding.line) }).id }
    : finding;

/** The sterner view of a finding wins, and both voices are kept. */
function withFinding(findings: ReviewFinding[], finding: ReviewFinding, twin: ReviewFinding | undefined) {
  if (!twin) return [...findings, withOwnId(findings, finding)];
  const isSterner =
    finding.isBlocking === twin.isBlocking ? (finding.severity ?? 'P9') < (twin.severity ?? 'P9') : finding.isBlocking;
  const evidence = twin.evidence.includes(finding.evidence)
    ? twin.evidence
    : `${twin.evidence}\n\n${finding.evidence}`.trim().slice(0, 4000);
  const merged = {
    ...(isSterner ? finding : twin),
    id: twin.id,
    evidence,
    by: [...new Set([...twin.by, ...finding.by])],
  };
  return findings.map((each) => (each === twin ? merged : each));
}

const lessWaived = ({ waived }: ReviewContext, findings: ReviewFinding[]) =>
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
    findings = withFinding(findings, finding, twinIn(findings, finding));
  for (const finding of fromEach((answer) => upheldBy(context, answer)))
    findings = withFinding(
      findings,
      finding,
      findings.find(({ id }) => id === finding.id),
    );
  return lessWaived(context, findings);
}

export function afterPanel(context: ReviewContext): Update {
  const raised = raisedByPanel(context);
  const said = context.opinions.flatMap(({ answer }) => answer?.earlier ?? []);
  const earlier = earlierOf(context).map(({ id, title, isBlocking }) => {
    const word = said.find((each) => each.id === id)?.status;
    // The panel was shown each blocking finding, so its silence on one is a verdict. Nobody was asked to repair a
    // milder one, which therefore stays until a reviewer says that it is gone.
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

/** A gap counts only if it points at a real file and says what is wrong there. */
export function afterCritic(context: ReviewContext, { answer }: Opinion): Update {
  if (!answer) return {};
  let { findings } = context;
  const gaps: NonNullable<ReviewContext['gaps']> = [];
  for (const remark of answer.findings) {
    const finding = findingFrom(context, remark, 'critic', answer.verdict);
    const twin = twinIn(findings, finding);
    const is = twin
      ? 'duplicate'
      : remark.file !== undefined && !remark.isPlaced
        ? 'rejected'
        : remark.isPlaced && remark.detail
          ? 'merged'
          : 'unverified';
    gaps.push({ id: (twin ?? withOwnId(findings, finding)).id, title: remark.title, is });
    if (is === 'duplicate' || is === 'merged') findings = withFinding(findings, finding, twin);
  }
  const earlier = context.earlier.map((each) =>
    findings.some(({ id }) => id === each.id) ? { ...each, status: 'open' as const } : each,
  );
  return { findings: lessWaived(context, findings), gaps, earlier };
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
