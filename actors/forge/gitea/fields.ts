import { z } from 'zod';
import { text } from '../answers.js';

export const time = z.iso.datetime({ offset: true }).transform(Date.parse);

/** Gitea gives a deleted account the id -1, and its own actors other ids below zero. */
export const login = z
  .object({ id: z.number(), login: z.string() })
  .nullish()
  .transform((user) => (user && user.id !== -1 ? user.login : ''));

/** What was imported from another forge stands under the name of whoever imported it. */
export const authored = z.object({ user: login, original_author: text });
export const authorOf = ({ user, original_author }: z.infer<typeof authored>) => (original_author ? '' : user);

export const label = z.object({ id: z.number(), name: z.string() });
export const labels = z
  .array(label)
  .nullish()
  .transform((given) => given ?? []);

/** It is passed to git. It is empty if the branch is gone. */
export const commit = z.string().regex(/^[0-9a-f]*$/);
