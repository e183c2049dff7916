import type { PermissionOption, RequestPermissionOutcome, ToolKind } from '@agentclientprotocol/sdk';
import type { Call } from '../programs/adapter.js';

const harmless: Array<ToolKind | undefined> = ['read', 'search', 'think'];

/** An executor may do whatever its sandbox lets it. Any other role may only look. */
export const mayUse = (access: Call['access'], kind: ToolKind | undefined) =>
  access === 'edit' || harmless.includes(kind);

/** Some agents end their turn at a refusal, and wait to be told what to do instead. */
export const afterRefusal =
  'That was refused, because you may only read files here. Go on without it, and give your answer as you were told.';
export const mostRefusals = 5;

/** Prefers an answer for this once, because an agent may save an "always" to the user's settings. */
export function answerFrom(options: PermissionOption[], isAllowed: boolean): RequestPermissionOutcome {
  const kinds = isAllowed ? ['allow_once', 'allow_always'] : ['reject_once', 'reject_always'];
  const [option] = kinds.flatMap((wanted) => options.filter(({ kind }) => kind === wanted));
  return option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' };
}
