import { z } from 'zod';

/** Where a task stands, as its source is told. */
const news = z.object({
  event: z.enum(['held', 'queued', 'started', 'waiting', 'blocked', 'cancelled', 'landed', 'delivered']),
  /** The same for as long as the event is. `source.report` hears each key once. */
  key: z.string(),
  /** Of a wait or a block, as in `status`. */
  kind: z.string().optional(),
  message: z.string().optional(),
  remedy: z.string().optional(),
  /** The pull request. */
  url: z.string().optional(),
  /** The task's step at which its agent asked `message`. */
  askedAt: z.number().optional(),
});
export type News = z.infer<typeof news>;

export const issueContext = z.object({
  name: z.string(),
  step: z.number(),
  /** A digest of the words that the source asks for, or null if it no longer does, and the last such that was obeyed. */
  wanted: z.string().nullable(),
  obeyed: z.string().nullable(),
  /** What `obey` is carrying out. */
  obeying: z.string().nullable(),
  /** What has yet to be told, oldest first. */
  due: z.array(news),
  told: news.nullable(),
  /** The keys of the latest news that has been told. */
  keys: z.array(z.string()),
  /** Comments after this one are replies to the question in `told`. */
  heardUpTo: z.number().optional(),
});
export type IssueContext = z.infer<typeof issueContext>;
