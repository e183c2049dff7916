import { extname } from 'node:path';
import type { Work } from '../../machines/values.js';
import { manual } from '../../plan/agents.js';
import { branchOf, type Task } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { listed } from '../../plan/warnings.js';
import type { Git } from '../git/git.js';
import { titleOf, withTrailer } from '../git/message.js';
import { markOf, trailersOf } from '../git/trailers.js';
import { type Entry, entriesIn } from '../git/trees.js';
import { digest } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import type { Hooks } from './find.js';
import { rehearseOnBase } from './on-base.js';
import { couldNotRun, type Rehearsed, rehearse } from './rehearse.js';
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

const orOff = 'To land work without the hooks, set "hooks: false".';

function refusalOnBase({ ending, evidence }: Rehearsed): Refusal {
  const message = `The pre-commit hook ${ending === 'refused' ? 'fails' : ending} on the base, before any task.\n${evidence}`;
  return new Refusal('environment', message.trim(), `Commit a fix, or add what the hook needs to "setup". ${orOff}`);
}

/** One file for each of the commonest endings. */
async function sampleOf(git: Git, { commit }: Work) {
  const kinds = new Map<string, { count: number; file: [string, Entry] }>();
  for (const file of await entriesIn(git, commit)) {
    const { count = 0, file: first = file } = kinds.get(extname(file[0])) ?? {};
    kinds.set(extname(file[0]), { count: count + 1, file: first });
  }
  return [...kinds.values()]
    .sort((a, b) => b.count - a.count)
    .slice(0, 10)
    .map(({ file }) => file);
}

interface Order {
  /** The run's name. The context has that of a scratch worktree. */
  run: string;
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
  { run, key, workspace, base, tasks, last }: Order,
): Promise<Trial | undefined> {
  const { git, plan } = ctx;
  const recent = await git.text(['rev-list', '--no-commit-header', '--no-merges', '-5', '--format=%s', base.commit]);
  const samples = [...plan.tasks.slice(0, 3).map(titleOf), ...recent.split('\n')];
  const forms = [undefined, ...new Set(['chore: ', 'revert: ', 'fix: ', ...samples.flatMap(prefixOf)])];
  const mergeForms = forms.filter((form) => form !== 'revert: ');
  const signed = (message: string, trailer: string) => withTrailer(message, `${trailer}Ashore-Run: ${run}`);
  const messages = [
    mergeForms.map((form) => signed(mergeIn(form, `Merge ${branchOf(plan)} into main`), '')),
    forms.map((form) => signed(revertIn(form, 'a change'), 'Ashore-Revert: task\n')),
    ...tasks.map((task) => [signed(titleOf(task), `${trailersOf([markOf(task)])}\n`)]),
  ];
  // Most hooks do nothing unless a file of theirs is staged.
  const sampled =
    last || plan.baseMayFail
      ? undefined
      : await rehearseOnBase(ctx, hooks, { key, workspace, work: base }, await sampleOf(git, base));
  if (sampled && sampled.kind !== 'ran') return undefined;
  if (sampled && !sampled.passedPreCommit && couldNotRun(sampled)) throw refusalOnBase(sampled);
  // What a hook finds in old files is no reason to refuse, unless it also fails with none staged.
  const skipsPreCommit = sampled?.passedPreCommit ?? true;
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

  if (!ran.passedPreCommit) throw refusalOnBase(ran);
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
