import { z } from 'zod';
import type { Forge, Issue } from '../forge.js';
import type { Api } from './api.js';
import { hasStatus, Rejection } from './failure.js';
import { event, eventFields, eventTypes, type IssueEvent, revised, revisedFields, wordsAt } from './history.js';
import { actor, actorFields } from './logins.js';
import { stampOf } from './stamp.js';

const labels = z.array(z.object({ name: z.string() }));

/** All of this goes into the stamp. A change of dependencies does not show in `updated_at`. */
const listed = z.object({
  number: z.number(),
  updated_at: z.string(),
  title: z.string(),
  body: z.string().nullish(),
  comments: z.number(),
  labels,
  issue_dependencies_summary: z.object({ blocked_by: z.number(), total_blocked_by: z.number() }).nullish(),
  pull_request: z.object({}).nullish(),
});

/** The words and their history come in one request, so that no edit falls between the two. */
const issueQuery = `query IssueHistory($owner: String!, $name: String!, $number: Int!, $before: String) {
  repository(owner: $owner, name: $name) {
    nameWithOwner
    issue(number: $number) {
      url state author ${actorFields} repository { nameWithOwner } labels(first: 100) { nodes { name } }
      ${revisedFields}
      timelineItems(last: 100, before: $before, itemTypes: ${eventTypes}) {
        nodes { ${eventFields} }
        pageInfo { hasPreviousPage startCursor }
      }
    }
  }
}`;
const named = z.object({ nameWithOwner: z.string() });
const withIssue = named.extend({
  issue: revised.extend({
    url: z.string(),
    state: z.string(),
    author: actor,
    repository: named,
    labels: z.object({ nodes: labels }),
    timelineItems: z.object({
      nodes: z.array(event.nullable()).transform((nodes) => nodes.filter((each) => each !== null)),
      pageInfo: z.object({ hasPreviousPage: z.boolean(), startCursor: z.string().nullable() }),
    }),
  }),
});
type Found = z.infer<typeof withIssue>['issue'];

const blocker = z.object({ number: z.number(), state: z.string(), repository_url: z.string() });

/** GitHub takes no account of letter case in labels. */
const isNamed =
  (label: string) =>
  ({ name }: { name: string }) =>
    name.normalize().toLowerCase() === label.normalize().toLowerCase();

/** If the repository itself is not found, the login may have lost its access, and the issue may still be there. */
const isGone = (error: unknown) =>
  error instanceof Rejection &&
  error.failure.errors.some(({ type, path }) => type === 'NOT_FOUND' && path?.join() === 'repository,issue');

async function labellingOf(
  api: Api,
  number: number,
  issue: Found,
  label: string,
): Promise<Pick<Issue, 'labelling' | 'labelled' | 'reopenedBy'>> {
  if (!issue.labels.nodes.some(isNamed(label))) return { labelling: null, labelled: null };
  const isOfLabel = (each: IssueEvent) => 'label' in each && isNamed(label)(each.label);
  let { nodes: events, pageInfo } = issue.timelineItems;
  while (!events.some(isOfLabel) && pageInfo.hasPreviousPage) {
    const page = await api.query(issueQuery, { number, before: pageInfo.startCursor }, withIssue);
    events = [...page.issue.timelineItems.nodes, ...events];
    pageInfo = page.issue.timelineItems.pageInfo;
  }
  const index = events.findLastIndex(isOfLabel);
  const last = events[index];
  // An event can appear later than its label. Whoever put on an earlier label has not vouched for this one.
  if (last?.__typename !== 'LabeledEvent') return { labelling: { id: 'unknown', by: '' }, labelled: null };
  const reopened = events.slice(index).findLast((each) => each.__typename === 'ReopenedEvent');
  return {
    labelling: { id: last.id, by: last.actor },
    labelled: wordsAt(last.createdAt, issue, events),
    ...(reopened && { reopenedBy: reopened.actor }),
  };
}

async function blockersOf(api: Api, number: number, ownRepo: string): Promise<Issue['blockers']> {
  const blockers = await api.list(`issues/${number}/dependencies/blocked_by`, blocker).catch((error: unknown) => {
    // Older servers have no dependencies.
    if (hasStatus(error, 404)) return [];
    throw error;
  });
  return blockers.map(({ number, state, repository_url }) => {
    const [repo, isOpen] = [repository_url.split('/').slice(-2).join('/'), state === 'open'];
    return repo === ownRepo ? { number, name: `#${number}`, isOpen } : { name: `${repo}#${number}`, isOpen };
  });
}

async function read(api: Api, number: number, label: string): Promise<Issue | null> {
  const { nameWithOwner, issue } = await api.query(issueQuery, { number }, withIssue);
  if (issue.repository.nameWithOwner !== nameWithOwner) return null;
  return {
    number,
    url: issue.url,
    isOpen: issue.state === 'OPEN',
    author: issue.author,
    ...(await labellingOf(api, number, issue, label)),
    current: { title: issue.title, body: issue.body },
    blockers: await blockersOf(api, number, nameWithOwner),
  };
}

export const issuesIn = (api: Api): Pick<Forge, 'listIssues' | 'readIssue' | 'closeIssue'> => ({
  async listIssues(label) {
    // GitHub splits the filter at commas, and has no way to escape one.
    const filter = label.includes(',') ? '' : `&labels=${encodeURIComponent(label)}`;
    // Oldest first, so that an issue opened between two pages shifts no other.
    const all = await api.list(`issues?state=open&sort=created&direction=asc${filter}`, listed);
    const issues = all.filter((each) => !each.pull_request && each.labels.some(isNamed(label)));
    const stamps = new Map(issues.map((each) => [each.number, stampOf(each)]));
    return [...stamps].map(([number, stamp]) => ({ number, stamp }));
  },

  readIssue: (number, label) =>
    read(api, number, label).catch((error: unknown) => {
      if (isGone(error) || hasStatus(error, 410)) return null;
      throw error;
    }),

  // GitHub ignores the reason unless the state changes, so an issue that was closed as not planned stays so.
  closeIssue: (number) => api.write('PATCH', `issues/${number}`, { state: 'closed', state_reason: 'completed' }),
});
