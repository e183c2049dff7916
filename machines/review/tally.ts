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

const earlierOf = ({ memory }: ReviewContext) => memory?.open ?? [];

function findingFrom(context: ReviewContext, remark: Remark, seat: string, verdict: Answer['verdict']): ReviewFinding {
  const { title, detail: evidence, file, line, severity } = remark;
  const found = findingOf('review', context.work.commit, { title, evidence, file, line });
  const known = earlierOf(context);
  const id = (known.find((each) => each.id === remark.id) ?? known.find((each) => isSame(each, remark)) ?? found).id;
  return {
    ...found,
    id,
    severity,
    by: [seat],
    isBlocking: blocks(context.policy, remark, verdict) && !context.waived.includes(id),
  };
}

const twinIn = (findings: ReviewFinding[], finding: ReviewFinding) =>
  findings.find((each) => each.id === finding.id || isSame(each, finding));

/** The sterner view of a finding wins, and both voices are kept. */
function withFinding(findings: ReviewFinding[], finding: ReviewFinding): ReviewFinding[] {
  const twin = twinIn(findings, finding);
  if (!twin) return [...findings, finding];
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

function findingsOf(context: ReviewContext, { seat, answer }: Opinion): ReviewFinding[] {
  if (!answer) return [];
  const standing = earlierOf(context).filter(({ id }) =>
    answer.earlier.some((each) => each.id === id && each.status === 'open'),
  );
  const remarks: Remark[] = [
    ...answer.findings,
    ...standing.map((finding) => ({ ...finding, detail: finding.evidence, isPlaced: true })),
  ];
  if (answer.verdict === 'fail' && remarks.length === 0) {
    remarks.push({
      severity: null,
      title: 'the reviewer failed the change, and named no finding',
      detail: '',
      isPlaced: false,
    });
  }
  return remarks.map((remark) => findingFrom(context, remark, seat, answer.verdict));
}

export function afterPanel(context: ReviewContext): Update {
  const raised = context.opinions.flatMap((opinion) => findingsOf(context, opinion)).reduce(withFinding, []);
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
    if (is === 'duplicate' || is === 'merged') findings = withFinding(findings, finding);
    gaps.push({ id: (twin ?? finding).id, title: remark.title, is });
  }
  const earlier = context.earlier.map((each) =>
    findings.some(({ id }) => id === each.id) ? { ...each, status: 'open' as const } : each,
  );
  return { findings, gaps, earlier };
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
