import { type Finding, findingOf } from '../../finding.js';
import { present } from '../../present.js';
import type { TaskContext } from '../context.js';

/** What a person says about one line of a task's work. */
export interface LineComment {
  file: string;
  line: number;
  text: string;
}

export interface Objection {
  by: string;
  note?: string;
  comments?: LineComment[];
}

/** A person's words reach the agent whole, however long they are. */
const findingFrom = (
  { work }: TaskContext,
  lead: string,
  { text, ...place }: Partial<LineComment> & { text: string },
) => ({
  ...findingOf('rejection', present(work).commit, {
    ...place,
    title: `${lead}: ${text.split('\n')[0]?.slice(0, 200)}`,
    extent: place.line?.toString(),
  }),
  evidence: text,
});

export const findingsOfComments = (context: TaskContext, { by, comments = [] }: Objection): Finding[] =>
  comments.map((comment) => findingFrom(context, `${by} commented`, comment));

export const findingsOfRejection = (context: TaskContext, objection: Objection): Finding[] => [
  ...(objection.note === undefined
    ? []
    : [findingFrom(context, `rejected by ${objection.by}`, { text: objection.note })]),
  ...findingsOfComments(context, objection),
];
