import { z } from 'zod';
import { command, mapping, text } from './values.js';

export const address = text.refine(
  (value) => /^https?:\/\/[^@?#\s]+$/.test(value) && URL.canParse(value),
  'must be an address such as https://git.example.com, with no password in it',
);

export const forge = z.preprocess(
  (value) => (typeof value === 'object' ? value : { kind: value }),
  mapping({
    kind: z.enum(['github', 'gitea'], 'must be "github", or "gitea", which also serves Forgejo').default('github'),
    url: address.optional(),
    fork: text.optional(),
  }),
);

export const source = mapping({
  label: text.optional(),
  command: command.optional(),
  report: command.optional(),
});
