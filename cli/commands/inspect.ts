import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Run } from '../../engine/run.js';
import type { Context } from '../context.js';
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

/** Serves the page while the command does other work. */
export async function inspectAlongside(context: Context, run: Run, flags: InspectFlags, view = ''): Promise<Inspector> {
  const inspector = await startInspector(run, flags);
  context.say(`The inspector is at ${inspector.url}${view}`);
  openInBrowser(inspector.url + view, flags);
  return inspector;
}

export async function serveUntilStopped(inspector: Inspector): Promise<void> {
  await Promise.race([inspector.ended, once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  await inspector.close();
}

export async function inspect(context: Context, flags: InspectFlags): Promise<void> {
  const inspector = await startInspector(await context.open(), flags);
  const { url } = inspector;
  const notice = flags.stately
    ? 'It loads the viewer from stately.ai, which is given states, ids and event types only.\n'
    : '';
  context.printResult({ url }, () => `The inspector is at ${url}\n${notice}Ctrl-C ends it, and does not stop the run.`);
  openInBrowser(url, flags);
  await serveUntilStopped(inspector);
}
