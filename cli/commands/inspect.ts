import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { RunOptions } from '../../engine/run-options.js';
import type { Context } from '../context.js';
import { startInBackground } from '../detach.js';
import type { Starter } from '../inspector/routes.js';
import { type Inspector, startInspector } from '../inspector/server.js';
import { isInteractive } from '../text.js';

export interface InspectFlags {
  open?: boolean;
  port?: number;
  stately?: boolean;
}

/** Errors are ignored, because the address has been printed anyway. */
function openInBrowser(url: string, { open = true }: InspectFlags): void {
  if (!open || !isInteractive(process.stdout)) return;
  const opener = process.platform === 'darwin' ? 'open' : process.env.WSL_DISTRO_NAME ? 'wslview' : 'xdg-open';
  spawn(opener, [url], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}

/** Serves the page while the command does other work. `view` is the end of the address to open. */
export async function inspectAlongside(
  context: Context,
  target: RunOptions,
  { view = '', ...flags }: InspectFlags & { view?: string; starter?: Starter },
): Promise<Inspector> {
  const inspector = await startInspector(target, flags);
  context.say(`The inspector is at ${inspector.url}${view}`);
  openInBrowser(inspector.url + view, flags);
  return inspector;
}

export async function serveUntilStopped(inspector: Inspector): Promise<void> {
  await Promise.race([inspector.ended, once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  await inspector.close();
}

/** The engine outlives the inspector, as one that `run --detach` starts does. */
const starterFor = (context: Context): Starter => ({
  command: `ashore ${context.globalFlags}run --detach`,
  async start() {
    const { pid, log } = await startInBackground(await context.open(), [...context.globalArguments, 'run']);
    return `The engine has started, as process ${pid}. Its log is ${log}`;
  },
});

export async function inspect(context: Context, flags: InspectFlags): Promise<void> {
  // `run` goes by the plan, which may not be that of the run with this id.
  const starter = context.run === undefined ? starterFor(context) : undefined;
  const inspector = await startInspector(context.target, { ...flags, starter });
  const { url } = inspector;
  const notice = flags.stately
    ? 'It loads the viewer from stately.ai, which is given states, ids and event types only.\n'
    : '';
  context.printResult({ url }, () => `The inspector is at ${url}\n${notice}Ctrl-C ends it, and does not stop the run.`);
  openInBrowser(url, flags);
  await serveUntilStopped(inspector);
}
