import type { Feedback } from '../../machines/delivery/context.js';
import type { InputOf } from '../../machines/effects.js';
import type { Finding } from '../../machines/finding.js';
import { present } from '../../machines/present.js';
import type { Work } from '../../machines/values.js';
import type { Comment } from '../forge/forge.js';
import { conversationOf, type Mark, marked } from '../forge/own-comments.js';
import { fromWriters } from '../forge/writers.js';
import { startAt } from '../git/commits.js';
import { digest } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import { secretsOf } from '../secrets/known.js';
import { maskAll } from '../secrets/mask.js';
import { atRemote } from './at-remote.js';
import { evidenceOf, failedChecksOf } from './failed-checks.js';
import type { Remote } from './remote.js';

// What people with write access and the forge's checks say of a pull request, and ashore's replies.

/** In characters, and in findings. The rest of the findings get the next round. */
const [longest, mostInRound] = [20_000, 100];

type Point = Pick<Finding, 'id' | 'source' | 'title' | 'file' | 'line'> & { evidence(): Promise<string> };

function pointOf(kind: string, { id, author, body }: Comment, what: string, under = ''): Point[] {
  if (body.trim() === '') return [];
  const [first = ''] = body.trim().split(/\r?\n/, 1);
  const evidence = async () => [under, body.slice(0, longest)].filter(Boolean).join('\n\n');
  // An edited comment is a new point.
  const version = `${kind}-${id}-${digest(body.replaceAll('\r\n', '\n').trim()).slice(0, 6)}`;
  return [{ id: version, source: 'comment', title: `${author} ${what}: ${first.slice(0, 200)}`, evidence }];
}

async function readPoints(remote: Remote, number: number, head: Work, base: Work) {
  const { ctx, forge } = remote;
  const { own, others } = await conversationOf(forge, number);
  const reviews = await forge.reviewsOf(number);
  const trusted = await fromWriters(ctx, forge, reviews);
  // On Gitea, a reply in a thread may belong to the review of whoever began the thread.
  const remarks = await fromWriters(
    ctx,
    forge,
    reviews.flatMap(({ remarks }) => remarks),
  );
  const { failed, ...checks } = await failedChecksOf(remote, head, base);
  const points: Point[] = [
    ...trusted.flatMap((review) =>
      review.verdict === 'approves'
        ? []
        : pointOf('review', review, review.verdict === 'comments' ? 'commented' : 'requested changes'),
    ),
    ...remarks.flatMap(({ file, line, hunk, ...remark }) =>
      pointOf('line', remark, 'commented', hunk?.split('\n').slice(-8).join('\n')).map((each) => ({
        ...each,
        file,
        line,
      })),
    ),
    ...(await fromWriters(ctx, forge, others)).flatMap((comment) => pointOf('comment', comment, 'commented')),
    ...failed.map(
      (run): Point => ({
        id: `check-${digest([head.commit, run.workflow, run.name]).slice(0, 12)}`,
        source: 'ci',
        title: `the check "${run.name.slice(0, 200)}" failed on ${forge.name}`,
        evidence: () => evidenceOf(forge, run),
      }),
    ),
  ];
  const verdicts = new Map(
    trusted.flatMap(({ author, verdict }) => (verdict === 'comments' ? [] : [[author, verdict]])),
  );
  const objectors = [...verdicts].flatMap(([author, verdict]) => (verdict === 'requestsChanges' ? author : []));
  return { points: new Map(points.map((point) => [point.id, point])), own, objectors, ...checks };
}

/** A reply's mark lists what it answers, so that this holds even if ashore's own record of it is lost. */
export async function readFeedback(
  remote: Remote,
  number: number,
  { head, base, answered = [] }: { head: Work; base: Work; answered?: string[] },
): Promise<{ feedback: Feedback; isStale: boolean }> {
  const { points, own, objectors, failing, isChecking, isStale } = await readPoints(remote, number, head, base);
  const done = new Set([...answered, ...own.flatMap(({ mark }) => mark)]);
  const open = [...points.keys()].filter((id) => !done.has(id)).slice(0, mostInRound);
  return { feedback: { open, objectors, failing, isChecking }, isStale };
}

/** The findings with these ids, as far as they still stand, and ashore's last replies. */
export const gatherFeedback = (ctx: RepoContext, input: InputOf<'attend'> & { ids: string[] }) =>
  atRemote(ctx, input, async (remote) => {
    const { pull, base } = input.on;
    const head = present(await startAt(ctx.git, present(input.on.head)));
    const { points, own } = await readPoints(remote, present(pull).number, head, base);
    const findings: Finding[] = [];
    for (const { evidence, ...point } of input.ids.flatMap((id) => points.get(id) ?? []))
      findings.push({ ...point, severity: 'P1', commit: head.commit, evidence: await evidence() });
    const replies = own.slice(-3).map(({ body }) => body.slice(body.indexOf('\n') + 1).slice(0, 4000));
    return { kind: 'gathered', head, ...maskAll({ findings, replies }, await secretsOf(ctx)) } as const;
  });

/** Comments on the pull request, unless it has a comment of ashore's whose mark begins with the same two words. */
export const post = (ctx: RepoContext, input: InputOf<'withdraw'> & { mark: Mark; body: string }) =>
  atRemote(ctx, input, async ({ forge }) => {
    const [number, [kind, key]] = [present(input.number), input.mark];
    const { own } = await conversationOf(forge, number);
    if (!own.some(({ mark }) => mark[0] === kind && mark[1] === key))
      await forge.addComment(number, marked(input.mark, input.body));
    return { kind: 'posted' } as const;
  });
