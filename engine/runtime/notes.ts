import type { RepoContext } from '../../actors/repo-context.js';
import type { Uses } from './runtime.js';

/** What the actors know of the run's records, and add to them. */
export interface Notes extends Pick<RepoContext, 'warn' | 'landedAs' | 'wordsOf' | 'agentsGiven'> {
  expectedTipIn(repo: string | undefined): string | undefined;
}

export const notesOf = ({ records, machines }: Uses<'records' | 'machines'>): Notes => ({
  expectedTipIn: (repo) => records.expectedTipIn(repo),
  landedAs: (task) => machines.task.contextOf(task)?.commit ?? undefined,
  wordsOf(task) {
    const { account, message, edits } = machines.task.contextOf(task) ?? {};
    return { summary: account?.summary, message, edited: edits?.listed.map(({ file }) => file) ?? [] };
  },
  agentsGiven(task) {
    const { agent, began } = machines.task.contextOf(task) ?? {};
    return [agent?.agent ?? [], began ?? []].flat();
  },
  warn: (about, message) => records.warn(about, message),
});
