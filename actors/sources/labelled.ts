import { present } from '../../machines/present.js';
import { remoteOfBase } from '../delivery/remote.js';
import type { Forge, Issue, OpenPull } from '../forge/forge.js';
import { failureOf } from '../forge/outage.js';
import { mayInstruct } from '../forge/writers.js';
import type { RepoContext } from '../repo-context.js';
import type { Entry, Known, Question, Reading } from './source.js';
import { claimIssue } from './thread.js';
import { visibleTextOf, withoutInvisibleCharacters, withoutTagCharacters } from './visible-text.js';

// The source `label`: the forge's open issues that somebody with write access has labelled.

const idOf = (number: number) => `issue-${number}`;

async function wordsOf(forge: Forge, issue: Issue): Promise<Entry['words']> {
  // Only its author and people with write access can edit an issue.
  const isTrusted = issue.author !== '' && (await forge.mayWrite(issue.author)) === true;
  const words = issue.labelled ?? (isTrusted ? issue.current : null);
  if (!words) return null;
  const body = words.body.replaceAll('\r\n', '\n').replaceAll('\0', '');
  const title = withoutInvisibleCharacters(words.title).trim();
  // Whoever labelled an outsider's issue has vouched only for what its page shows.
  return { title, prompt: `${title}\n\n${isTrusted ? withoutTagCharacters(body) : visibleTextOf(body)}`.trim() };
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

export async function readLabelled(ctx: RepoContext, label: string, question: Question): Promise<Reading> {
  const { known, stamps, claims } = question;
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
    const take = async (found: Entry, before: Entry | undefined): Promise<Verdict> => {
      const isOurs = before !== undefined && !before.problem;
      const entry = isOurs ? found : await unlessProposed(found);
      const issue = present(entry.issue);
      if (!claims || entry.problem || (isOurs && before.issue?.labelling === issue.labelling)) return { entry };
      const why = await claimIssue(ctx, forge, issue);
      return why === undefined ? { entry } : { why, isClosed: false, isIgnored: true };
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
      const judged = await judge(ctx, forge, asked, each.number, before);
      const verdict = 'entry' in judged ? await take(judged.entry, before?.entry) : judged;
      if ('entry' in verdict) reading.entries.push(verdict.entry);
      else if (before?.isWanted)
        reading.withdrawn.push({ id: before.id, why: verdict.why, isClosed: verdict.isClosed });
      Object.assign(each, { isRead: true }, 'why' in verdict && verdict.isIgnored && { ignored: verdict.why });
    }
  } catch (error) {
    reading.failure = failureOf(error);
  }
  return reading;
}
