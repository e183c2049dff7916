import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import type { Claim } from '../../engine/commands/schema.js';
import { Refusal } from '../../plan/refusal.js';
import type { Context } from '../context.js';
import { plain } from '../text.js';

const claimView = (task: string, { worktree, packet, brief }: Claim) =>
  plain(`${task} is yours, in ${worktree}
  What to do, and any findings: ${brief}
  The same as JSON: ${packet}
When it is done: ashore submit ${task}`);

export async function claim(context: Context, task: string): Promise<void> {
  const claimed = await (await context.openWithWarnings()).claim(task);
  context.printResult(claimed, () => claimView(task, claimed));
}

export async function open(context: Context, task: string): Promise<void> {
  const claimed = await (await context.openWithWarnings()).claim(task);
  // Bypasses `say`, because commands typed in that shell need neither -C nor -f.
  context.textStream.write(`${claimView(task, claimed)}\nTo leave this shell: exit\n`);
  const shell = process.env.SHELL || 'sh';
  const { env } = JSON.parse(readFileSync(claimed.packet, 'utf8'));
  // Ctrl-C and Ctrl-\ are meant for what runs in the shell.
  for (const signal of ['SIGINT', 'SIGQUIT']) process.on(signal, () => {});
  const { exitCode, code } = await execa(shell, {
    cwd: claimed.worktree,
    env: { ...env, PWD: claimed.worktree },
    stdio: ['inherit', context.json ? 2 : 'inherit', 'inherit'],
    cleanup: false,
    reject: false,
  });
  if (code)
    throw new Refusal('environment', `The shell ${shell} cannot start (${code}).`, 'Set SHELL to one that can.');
  process.exitCode = exitCode ?? 1;
  context.printResult(claimed);
}
