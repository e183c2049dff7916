import type { Look } from '../../actors/delivery/pull-survey.js';
import type { InputOf, OutputOf } from '../../machines/effects.js';
import { ownerOf } from '../../machines/keys.js';
import { answererOf } from '../../machines/task/follow-up.js';
import { defaults } from '../../plan/fill.js';
import { planIn } from '../../plan/repositories.js';
import { listed } from '../../plan/warnings.js';
import type { Runtime } from '../runtime/runtime.js';
import { termsOf } from '../runtime/settings.js';
import type { Stacks } from './stack.js';

/**
 * Adds to a survey what only the engine knows: the pull request's place in a stack, and who answers its feedback. Nobody
 * does unless `mayPay`, since a run that is confined to some tasks pays for nothing else.
 */
export function lookFor(
  { config, records }: Runtime,
  stacks: Stacks,
  input: InputOf<'survey'>,
  mayPay: boolean,
): Look | Extract<OutputOf<'survey'>, { kind: 'obstructed' }> {
  const owner = ownerOf(input.key);
  const [parent, ...more] = stacks.parentsOf(owner);
  if (parent && more.length > 0) {
    const names = listed([parent, ...more].map(({ task }) => task));
    const message = `it needs ${names}, and a pull request can be based on only one other`;
    return { kind: 'obstructed', message, remedy: 'Merge all but one of theirs. Then: ashore run' };
  }
  const task = input.ofRun ? undefined : config.task(owner);
  const agent = mayPay ? answererOf(config.plan, task) : undefined;
  const rounds = task?.agent ? termsOf(task, records.settings).attempts : (config.plan.attempts ?? defaults.attempts);
  const probesBase = !planIn(config.plan, config.repoOf(owner)).baseMayFail;
  const answerer = agent ? { agent, rounds, probesBase } : undefined;
  return { ...input, parent: parent?.branch, merges: stacks.mergesFor(owner), answerer };
}
