import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { remoteOfBase } from '../delivery/remote.js';
import type { Forge, Issue, OpenPull } from '../forge/forge.js';
import { failureOf } from '../forge/outage.js';
import { mayInstruct } from '../forge/writers.js';
import type { RepoContext } from '../repo-context.js';
import type { Entry, Known, Question, Reading } from './source.js';

// The source `label`: the forge's open issues that somebody with write access has labelled.

const idOf = (number: number) => `issue-${number}`;

const htmlIn = (node: Nodes): Nodes[] =>
  node.type === 'html' ? [node] : 'children' in node ? node.children.flatMap(htmlIn) : [];

/** Unicode's tag characters, which a model reads as text. */
const invisible = /[\u{E0000}-\u{E007F}]/gu;

/** Leaves out what the forge does not show, and so whoever labelled the issue has not seen. */
function visiblePartOf(body: string): string {
  let text = body;
  for (const { position } of htmlIn(fromMarkdown(body)).reverse()) {
    const [from, to] = [position?.start.offset ?? 0, position?.end.offset ?? 0];
    text = text.slice(0, from) + text.slice(from, to).replace(/<!--[\s\S]*?(-->|$)/g, '') + text.slice(to);
  }
  return text.replace(invisible, '');
}

async function wordsOf(forge: Forge, issue: Issue): Promise<Entry['words']> {
  // Only its author and people with write access can edit an issue.
  const isTrusted = issue.author !== '' && (await forge.mayWrite(issue.author)) === true;
  const words = issue.labelled ?? (isTrusted ? issue.current : null);
  if (!words) return null;
  const body = words.body.replaceAll('\r\n', '\n').replaceAll('\0', '');
  const title = words.title.replace(invisible, '').trim();
  return { title, prompt: `${title}\n\n${isTrusted ? body : visiblePartOf(body)}`.trim() };
}

type Verdict = { entry: Entry } | { why: string; isClosed: boolean; isIgnored?: boolean };

async function judge(ctx: RepoContext, forge: Forge, label: string, number: number, before?: Known): Promise<Verdict> {
  const [known, issue] = [before?.entry, await forge.readIssue(number, label)];
  if (!issue) return { why: 'its issue was deleted or moved', isClosed: true };
  if (!issue.isOpen) return { why: 'its issue was closed', isClosed: true };
  const { labelling, reopenedBy, url } = issue;
  if (!labelling) return { why: `its issue lost the label "${label}"`, isClosed: false };

  // For a moment a forge may show the label without its event, which must not cancel anything.
  if (before?.isWanted && known?.words && labelling.by === '') return { entry: known };
  const isSame = known?.issue?.labelling === labelling.id;
  const lacking = (who: string, did: string) => ({
    why: `${who || 'somebody'}, who ${did} it, is not known to have write access`,
    isClosed: false,
    isIgnored: true,
  });
  if (!isSame && !(await mayInstruct(ctx, forge, labelling.by))) return lacking(labelling.by, 'labelled');
  if (reopenedBy !== undefined && !(await mayInstruct(ctx, forge, reopenedBy))) return lacking(reopenedBy, 'reopened');

  const words = (isSame && known.words) || (await wordsOf(forge, issue));
  const problem = `it may have been edited since it was labelled. Read it, take the label "${label}" off, and put it on again`;
  const needs = issue.blockers.map(({ number, name, isOpen }) => ({
    id: number === undefined ? name : idOf(number),
    name,
    isOpen,
  }));
  return {
    entry: {
      id: idOf(number),
      words,
      ...(!words && { problem }),
      needs,
      issue: { number, url, label, labelling: labelling.id },
    },
  };
}

export async function readLabelled(ctx: RepoContext, label: string, { known, stamps }: Question): Promise<Reading> {
  const reading: Reading = { entries: [], withdrawn: [] };
  const byNumber = new Map(
    known.flatMap((each) => (each.entry.issue ? [[each.entry.issue.number, each] as const] : [])),
  );
  try {
    const { forge } = await remoteOfBase(ctx);
    const open = (await forge.listIssues(label)).sort((a, b) => a.number - b.number);
    const listed: NonNullable<Reading['listed']> = open.map((each) => ({ ...each, isRead: false }));
    reading.listed = listed;
    let pulls: Promise<OpenPull[]> | undefined;
    // An aborted run, or another clone, may have done the work already.
    const unlessProposed = async (entry: Entry): Promise<Entry> => {
      pulls ??= forge.listPulls();
      const own = (await pulls).find(({ branch }) => branch?.slice(0, -8) === `ashore/${ctx.plan.name}-${entry.id}-`);
      return own
        ? { ...entry, problem: `#${own.number} is open for it from another run. Merge that, or close it` }
        : entry;
    };
    // A list that shifts between two pages leaves an issue out. So only the issue itself can say that it is withdrawn.
    const numbers = new Set(open.map(({ number }) => number));
    const missing = [...byNumber].flatMap(([number, { isWanted }]) =>
      isWanted && !numbers.has(number) ? { number } : [],
    );
    for (const each of [...missing, ...listed.filter(({ number, stamp }) => stamps.get(number) !== stamp)]) {
      const before = byNumber.get(each.number);
      // An edit of the plan's label withdraws nothing.
      const asked = (!numbers.has(each.number) && before?.entry.issue?.label) || label;
      const verdict = await judge(ctx, forge, asked, each.number, before);
      if ('entry' in verdict)
        reading.entries.push(before && !before.entry.problem ? verdict.entry : await unlessProposed(verdict.entry));
      else if (before?.isWanted)
        reading.withdrawn.push({ id: before.id, why: verdict.why, isClosed: verdict.isClosed });
      Object.assign(each, { isRead: true }, 'why' in verdict && verdict.isIgnored && { ignored: verdict.why });
    }
  } catch (error) {
    reading.failure = failureOf(error);
  }
  return reading;
}
