import { type Draft, type DraftOptions, draftPlan } from '../../engine/setup/draft.js';
import { shellWord } from '../../plan/shell.js';
import { listed } from '../../plan/warnings.js';
import type { Context } from '../context.js';
import { exitCodes, interruptible } from '../exit.js';
import { counted, icons, indented, joinLines, oneLine } from '../text.js';
import { spendOf } from '../views/status.js';

const word = (path: string) => shellWord(oneLine(path));

function draftView(draft: Draft, repo: string): string {
  const spent = `${oneLine(draft.agent)} was called ${counted(draft.calls, 'time')}. Spent: ${spendOf(draft.usage) || 'nothing'}.`;
  if (!draft.ok) {
    const kept = draft.file && `Its last proposal is in ${word(draft.file)}, to correct by hand.`;
    return joinLines(`${icons.failure} No plan: ${indented(draft.message, 4).trimStart()}`, spent, kept, draft.remedy);
  }
  const { file, tasks, replaces } = draft;
  const within = repo === '.' ? '' : `cd ${word(repo)} && `;
  return [
    `${icons.ok} Wrote ${word(file)}, with ${counted(tasks.length, 'new task')}: ${listed(tasks)}`,
    spent,
    'No run was started. Read the file first: its commands will run as you.',
    replaces
      ? `To adopt it: ${within}mv ${word(file)} ${word(replaces)}`
      : `Next: ${within}ashore ${file === 'ashore.yaml' ? '' : `-f ${word(file)} `}plan`,
  ].join('\n');
}

export async function draft(context: Context, words: string[], flags: DraftOptions): Promise<void> {
  const goal = words.length > 0 ? words.join(' ') : undefined;
  const onCall = (call: number, errors: string[]) =>
    context.say(
      call === 1 ? 'The agent is reading the repository.' : `Sending ${counted(errors.length, 'error')} back to it.`,
    );
  const result = await interruptible((signal) => draftPlan({ ...context, ...flags, goal, signal, onCall }));
  if (!result) return;
  context.printResult(result, () => draftView(result, context.repo));
  if (!result.ok) process.exitCode ??= exitCodes.blocked;
}
