import type { Work } from '../../machines/values.js';
import { manual } from '../../plan/agents.js';
import { branchOf, type Task } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import { titleOf, withTrailer } from '../git/message.js';
import { digest } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import type { Hooks } from './find.js';
import { rehearse } from './rehearse.js';
import { mergeIn, revertIn, type Trial } from './subjects.js';

/** A hook such as commitlint takes half a second for each. Later subjects are judged when their tasks get there. */
const mostSubjects = 200;

/** The tasks whose subject no agent can replace, and that no trial has passed. */
export const untriedIn = (tasks: Task[], last: Trial | undefined) => {
  const passed = new Set(last?.passed);
  const fixed = tasks.filter(({ run, agent }) => run !== undefined || agent === manual);
  return fixed.slice(0, mostSubjects).filter((task) => !passed.has(digest(titleOf(task))));
};

const prefixOf = (subject: string) =>
  /^(\[[^\]]+\]|[\w()/#-]+:|[A-Z]+-\d+|\p{Emoji_Presentation}|:\w+:) /u.exec(subject)?.[0] ?? [];

interface Order {
  key: string;
  workspace: string;
  base: Work;
  tasks: Task[];
  last: Trial | undefined;
}

/**
 * Tries the hooks on the base, and on the subjects that ashore would write. Throws if they would stop the work, and
 * returns undefined if they could not be run.
 */
export async function tryHooks(
  ctx: RepoContext,
  hooks: Hooks,
  { key, workspace, base, tasks, last }: Order,
): Promise<Trial | undefined> {
  const { git, plan } = ctx;
  const recent = await git.text(['rev-list', '--no-commit-header', '--no-merges', '-5', '--format=%s', base.commit]);
  const samples = [...plan.tasks.slice(0, 3).map(titleOf), ...recent.split('\n')];
  const forms = [undefined, ...new Set(['chore: ', 'revert: ', 'fix: ', ...samples.flatMap(prefixOf)])];
  const mergeForms = forms.filter((form) => form !== 'revert: ');
  const signed = (message: string, trailer: string) => withTrailer(message, `${trailer}Ashore-Run: ${plan.name}`);
  const messages = [
    mergeForms.map((form) => signed(mergeIn(form, `Merge ${branchOf(plan)} into main`), '')),
    forms.map((form) => signed(revertIn(form, 'a change'), 'Ashore-Revert: task\n')),
    ...tasks.map((task) => [signed(titleOf(task), `Ashore-Task: ${task.id}\n`)]),
  ];
  const skipsPreCommit = last !== undefined || plan.baseMayFail;
  const ran = await rehearse(ctx, hooks, {
    key,
    part: 'hooks',
    workspace,
    work: base,
    parent: base.commit,
    messages,
    skipsPreCommit,
  });
  // The check of the base reports a `setup` that fails.
  if (ran.kind !== 'ran') return undefined;

  const orOff = 'To land work without the hooks, set "hooks: false".';
  if (!ran.passedPreCommit) {
    const message = `The pre-commit hook ${ran.ending === 'refused' ? 'fails' : ran.ending} on the base, before any task.\n${ran.evidence}`;
    throw new Refusal('environment', message.trim(), `Commit a fix, or add what the hook needs to "setup". ${orOff}`);
  }
  const refused = tasks.filter((_, index) => !ran.accepted.has(index + 2));
  if (refused[0]) {
    const subject = `the subject of ${listed(refused.map(({ id }) => id))}, such as ${JSON.stringify(titleOf(refused[0]))}`;
    const message = `The commit-msg hook refuses ${subject}.\n${ran.evidence.slice(-600)}`;
    throw new Refusal('plan', message.trim(), `Give each a "title" that the hook accepts. ${orOff}`);
  }
  return {
    merge: mergeForms[ran.accepted.get(0)?.index ?? 0],
    revert: forms[ran.accepted.get(1)?.index ?? 0],
    passed: [...(last?.passed ?? []), ...tasks.map((task) => digest(titleOf(task)))],
  };
}
