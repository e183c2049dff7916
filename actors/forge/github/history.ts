import { z } from 'zod';
import type { Words } from '../forge.js';
import { actor, actorFields } from './logins.js';

/** Of a longer history GitHub keeps the original and the latest 99 edits. */
const keptRevisions = 100;

const time = z.string().transform((given) => Date.parse(given));

export const eventTypes = '[LABELED_EVENT, UNLABELED_EVENT, REOPENED_EVENT, RENAMED_TITLE_EVENT]';
export const eventFields = `__typename
  ... on LabeledEvent { id createdAt actor ${actorFields} label { name } }
  ... on UnlabeledEvent { label { name } }
  ... on ReopenedEvent { actor ${actorFields} }
  ... on RenamedTitleEvent { createdAt previousTitle currentTitle }`;

const label = z.object({ name: z.string() });

export const event = z.discriminatedUnion('__typename', [
  z.object({ __typename: z.literal('LabeledEvent'), id: z.string(), createdAt: time, actor, label }),
  z.object({ __typename: z.literal('UnlabeledEvent'), label }),
  z.object({ __typename: z.literal('ReopenedEvent'), actor }),
  z.object({
    __typename: z.literal('RenamedTitleEvent'),
    createdAt: time,
    previousTitle: z.string(),
    currentTitle: z.string(),
  }),
]);
export type IssueEvent = z.infer<typeof event>;

export const revisedFields = `title body createdAt lastEditedAt
  userContentEdits(first: ${keptRevisions}) { totalCount nodes { editedAt deletedAt diff } }`;

/** Despite its name, `diff` is the whole body after the edit. */
const revision = z.object({ editedAt: time, deletedAt: z.string().nullable(), diff: z.string().nullable() });

export const revised = z.object({
  title: z.string(),
  body: z.string(),
  createdAt: time,
  lastEditedAt: time.nullable(),
  userContentEdits: z.object({ totalCount: z.number(), nodes: z.array(revision) }).nullable(),
});
type Revised = z.infer<typeof revised>;

function titleAt(moment: number, { title }: Revised, events: IssueEvent[]): string | undefined {
  const renames = events.filter((each) => each.__typename === 'RenamedTitleEvent');
  const next = renames.find(({ createdAt }) => createdAt >= moment);
  if (next) return next.createdAt === moment ? undefined : next.previousTitle;
  // If these differ, the title has been changed again and that event has yet to appear.
  return (renames.at(-1)?.currentTitle ?? title).trim() === title.trim() ? title : undefined;
}

function bodyAt(moment: number, { body, createdAt, lastEditedAt, userContentEdits }: Revised): string | undefined {
  const { totalCount = 0, nodes = [] } = userContentEdits ?? {};
  const revisions = nodes.toSorted((a, b) => a.editedAt - b.editedAt);
  // The first edit adds the original as a revision, which may well be of the same second as a label.
  const edits = revisions.slice(revisions[0]?.editedAt === createdAt ? 1 : 0).map(({ editedAt }) => editedAt);
  const times = [...edits, lastEditedAt ?? 0];
  if (times.includes(moment)) return undefined;
  if (times.every((each) => each < moment)) return body;

  const earlier = revisions.filter(({ editedAt }) => editedAt <= moment);
  const [standing, previous] = [earlier.at(-1), earlier.at(-2)];
  if (!standing || standing.deletedAt || standing.editedAt === previous?.editedAt) return undefined;
  const mayLackEdits = totalCount >= keptRevisions && (!previous || totalCount > nodes.length);
  return mayLackEdits ? undefined : (standing.diff ?? '');
}

/** The words at this moment, or null unless they are certain. `events` are oldest first, and reach back to the moment. */
export function wordsAt(moment: number, issue: Revised, events: IssueEvent[]): Words | null {
  const [title, body] = [titleAt(moment, issue, events), bodyAt(moment, issue)];
  return title === undefined || body === undefined ? null : { title, body };
}
