import { z } from 'zod';
import { Refusal } from '../../../plan/refusal.js';
import { text } from '../answers.js';
import { Expiring, remembered } from '../expiring.js';
import type { Issue, Stamped, Words } from '../forge.js';
import { isDenial, unless, unreachable } from './failures.js';
import { authored, authorOf, labels, time } from './fields.js';
import { type IssueEvent, lastEditOf, recordsEveryEdit, timelineOf } from './issue-history.js';
import { inheritedLabels, ownLabels } from './labels.js';
import { readRepository, type Site } from './site.js';
import { stamper } from './stamps.js';

/** How often an issue is read again because it was labelled anew between two requests. */
const mostRereads = 3;

const issue = authored.extend({
  id: z.number(),
  number: z.number(),
  html_url: z.string(),
  state: z.enum(['open', 'closed']),
  title: z.string(),
  body: text,
  labels,
  comments: z.number(),
  updated_at: time,
  /** How often the body was edited. Gitea 1.25 does not give it. */
  content_version: z.number().optional(),
  pull_request: z.object({}).nullish(),
});
type GiteaIssue = z.infer<typeof issue>;

/** Of an issue that we may not read, Gitea shows only whether it is open. */
const blocker = z
  .object({
    number: z.number(),
    state: z.string(),
    repository: z.object({ id: z.number(), full_name: z.string() }).nullish(),
  })
  .transform((given) => ({ ...given, id: JSON.stringify(given) }));

async function blockersOf(site: Site, number: number): Promise<Issue['blockers']> {
  const { id } = await site.upstream();
  // With dependencies turned off, this is not found and nothing blocks.
  const found = await site.api.list(`${site.repo}/issues/${number}/dependencies`, blocker).catch(unless(404));
  return (found ?? []).map(({ number, state, repository }) => {
    const isOpen = state !== 'closed';
    if (repository?.id === id) return { number, name: `#${number}`, isOpen };
    return { name: repository?.full_name ? `${repository.full_name}#${number}` : 'a private issue', isOpen };
  });
}

/** The event that put on the label which the issue has. */
function labellingIn(events: IssueEvent[], { labels }: GiteaIssue, name: string): IssueEvent | undefined {
  return labels
    .filter((label) => label.name === name)
    .flatMap(({ id }) => events.findLast(({ type, label }) => type === 'label' && label?.id === id) ?? [])
    .filter(({ body }) => body === '1')
    .sort((a, b) => b.id - a.id)[0];
}

const hasLabel = ({ labels }: GiteaIssue, name: string) => labels.some((label) => label.name === name);

/** The forge's methods for issues. */
export function issuesOf(site: Site) {
  const { api, repo } = site;
  const hasHistory = remembered(() => recordsEveryEdit(site));
  const knownLabels = remembered(async () => [
    ...(await ownLabels(site)),
    ...((await inheritedLabels(site).catch(unless(403))) ?? []),
  ]);
  /** By labelling. Without a history, the first comment after a labelling hides whether the body was edited too. */
  const established = new Expiring<Words | null>(Number.POSITIVE_INFINITY);

  async function read(number: number): Promise<GiteaIssue | undefined> {
    const found = await api.get(`${repo}/issues/${number}`, issue).catch(unless(404));
    if (found) return found.pull_request ? undefined : found;
    // Every issue is missing while the repository or its issues are hidden, which does not mean that it was deleted.
    if ((await readRepository(api, site.fullName)).has_issues) return undefined;
    const remedy = `Turn them on at ${api.server}/${site.fullName}/settings`;
    throw new Refusal('environment', `${site.fullName} has issues turned off.`, remedy);
  }

  async function editedAt({ number, content_version }: GiteaIssue): Promise<number | undefined> {
    if (content_version === 0) return 0;
    return (await hasHistory()) ? lastEditOf(site, number) : undefined;
  }

  /** `found` must have been read after the labelling, and `events` after `found`. */
  async function wordsAt(labelling: IssueEvent, found: GiteaIssue, events: IssueEvent[]): Promise<Words | null> {
    const edited = await editedAt(found);
    // The labelling itself sets `updated_at`, so that cannot show an edit within the same second.
    const isUnedited = edited === undefined ? found.updated_at <= labelling.created_at : edited < labelling.created_at;
    if (!isUnedited) return null;
    const renaming = events.find(({ type, id }) => type === 'change_title' && id > labelling.id);
    return { title: renaming?.old_title ?? found.title, body: found.body };
  }

  const plainOf = async (found: GiteaIssue): Promise<Issue> => ({
    number: found.number,
    url: found.html_url,
    isOpen: found.state === 'open',
    author: authorOf(found),
    labelling: null,
    labelled: null,
    current: { title: found.title, body: found.body },
    blockers: await blockersOf(site, found.number),
  });

  return {
    async listIssues(name: string): Promise<Stamped[]> {
      // Gitea splits the filter at commas, demands every label of that name, and ignores a name that it does not know.
      const namesakes = (await knownLabels()).filter((label) => label.name.toLowerCase() === name.toLowerCase());
      const filter = namesakes.length === 1 && !name.includes(',') ? { labels: name } : undefined;
      const stampOf = stamper(api);
      return (await api.list(`${repo}/issues`, issue, { state: 'open', type: 'issues', ...filter }))
        .filter((each) => !each.pull_request && hasLabel(each, name))
        .map((each) => ({ number: each.number, stamp: stampOf(each) }));
    },

    async readIssue(number: number, name: string): Promise<Issue | null> {
      // Gitea answers 500 for the timeline of an issue that does not exist.
      const first = await read(number);
      if (!first || !hasLabel(first, name)) return first ? plainOf(first) : null;
      let earlier = await timelineOf(site, number);
      for (let rereads = 0; rereads <= mostRereads; rereads++) {
        const found = await read(number);
        if (!found || !hasLabel(found, name)) return found ? plainOf(found) : null;
        const events = await timelineOf(site, number);
        const labelling = labellingIn(events, found, name);
        // Words that were read before the labelling may not be the ones that were labelled.
        if (labelling?.id !== labellingIn(earlier, found, name)?.id) {
          earlier = events;
          continue;
        }
        if (!labelling) return { ...(await plainOf(found)), labelling: { id: 'unrecorded', by: '' } };
        const key = `${labelling.id}`;
        const labelled = await established.get(key, () => wordsAt(labelling, found, events));
        if (!labelled) established.forget(key);
        const reopening = events.findLast(({ type, id }) => type === 'reopen' && id > labelling.id);
        return {
          ...(await plainOf(found)),
          labelling: { id: key, by: labelling.user },
          ...(reopening && { reopenedBy: reopening.user }),
          labelled,
        };
      }
      throw unreachable(api.server, `the labels of issue ${number} keep changing while it is read`);
    },

    async closeIssue(number: number): Promise<void> {
      const found = await read(number);
      if (found?.state !== 'open') return;
      try {
        await api.send('PATCH', `${repo}/issues/${number}`, { state: 'closed' });
      } catch (error) {
        if (!isDenial(error, 412)) throw error;
        const message = `Gitea will not close ${found.html_url} while an open issue blocks it.`;
        throw new Refusal('environment', message, 'Close what blocks it, or remove the dependency.');
      }
    },
  };
}
