import { present } from '../../machines/present.js';
import { type Failure, failureOf } from '../forge/outage.js';
import type { RepoContext } from '../repo-context.js';
import type { RepoContexts } from '../repo-contexts.js';
import { runUserCommand } from '../user-command.js';
import { callSource, reportTo } from './function.js';
import type { Question, Reading } from './source.js';

const thread = () => import('./thread.js');

/** The world's part in the plan's source, which belongs to the home repository. Most runs never load its code. */
export function sourceWorld(contexts: RepoContexts) {
  const caught =
    <Input, Value>(load: () => Promise<(ctx: RepoContext, input: Input) => Promise<Value>>) =>
    async (input: Input): Promise<{ value: Value; failure?: undefined } | { value?: undefined; failure: Failure }> =>
      (await load())(contexts.home, input).then(
        (value) => ({ value }),
        (error) => ({ failure: failureOf(error) }),
      );
  return {
    async readSource(question: Question): Promise<Reading> {
      const { label, command } = present(contexts.plan.source);
      if (label !== undefined) return (await import('./labelled.js')).readLabelled(contexts.home, label, question);
      const { printedBy, readCommand } = await import('./command.js');
      const { functions, git } = contexts.home;
      const own = functions?.get(present(command));
      const ask = () => (own ? callSource(own, 'list') : printedBy(present(command), git.repository.root));
      return readCommand(present(command), ask, question);
    },
    keepComment: caught(async () => (await thread()).keepComment),
    repliesTo: caught(async () => (await thread()).repliesTo),
    closeIssue: caught(async () => (await thread()).closeIssue),
    /** Gives one line to `source.report`. */
    async report(line: object): Promise<Failure | undefined> {
      const command = present(contexts.plan.source?.report);
      const own = contexts.home.functions?.get(command);
      if (own) return reportTo(own, line);
      const { failure } = await runUserCommand(command, { cwd: contexts.home.git.repository.root, input: line });
      return failure
        ? { message: `The source's "report" command ${failure}`, remedy: 'It is tried again.' }
        : undefined;
    },
  };
}

export type SourceWorld = ReturnType<typeof sourceWorld>;
