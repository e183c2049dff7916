import { join } from 'node:path';
import { readOwnJson } from '../files.js';
import { digest } from '../names.js';
import type { RepoContext } from '../repo-context.js';

// ashore's own merges and reverts run no hook, so they always get through. Their subjects take a form that the
// `commit-msg` hook accepted before the run began, since CI may hold every commit to the same rule.

/** What the trial of a repository's hooks found. A form is a prefix, or absent for git's own wording. */
export interface Trial {
  merge?: string;
  revert?: string;
  /** Digests of the subjects that have passed. */
  passed: string[];
}

export const trialFile = ({ runFolder, plan }: RepoContext) =>
  join(runFolder, `hooks${plan.repo === undefined ? '' : `-${digest(plan.repo).slice(0, 8)}`}.json`);

export const lastTrial = (ctx: RepoContext) => readOwnJson<Trial>(trialFile(ctx));

export const mergeIn = (form: string | undefined, message: string) =>
  form === undefined ? message : form + message.replace(/^M/, 'm');

export const revertIn = (form: string | undefined, subject: string) =>
  form === undefined ? `Revert "${subject}"` : `${form}${/^revert/i.test(form) ? 'undo' : 'revert'} "${subject}"`;

export const mergeMessage = (ctx: RepoContext, message: string) => mergeIn(lastTrial(ctx)?.merge, message);
export const revertSubject = (ctx: RepoContext, subject: string) => revertIn(lastTrial(ctx)?.revert, subject);
