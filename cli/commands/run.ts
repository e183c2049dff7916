import { outcomeOf, standstillOf } from '../../engine/read/outcome.js';
import type { Status, TaskStatus } from '../../engine/read/status.js';
import type { Run } from '../../engine/run.js';
import type { Addition, DrainOptions, RunOptions } from '../../engine/run-options.js';
import { Refusal } from '../../plan/refusal.js';
import type { Context } from '../context.js';
import { detach, tellParentWhenRunning } from '../detach.js';
import { abortOnSignals, exitCodes } from '../exit.js';
import { isInteractive, oneLine, short, warn } from '../text.js';
import { eventLine, isNoteworthy } from '../views/events.js';
import { needsAttention } from '../views/phrases.js';
import { previewView } from '../views/preview.js';
import { detailOf, markOf, problemView, statusView } from '../views/status.js';
import type { InspectFlags } from './inspect.js';
import { stillRunning } from './wait.js';

interface RunFlags extends DrainOptions, InspectFlags, Partial<NonNullable<RunOptions['cluster']>> {
  inspect?: boolean;
  agent?: string;
  detach?: boolean;
  dryRun?: boolean;
  local?: boolean;
}

/** With no cluster flags, a resumed run keeps its cluster setting. */
function clusterOf({ temporal, remote, heartbeat, local, fresh }: RunFlags): RunOptions['cluster'] {
  if (temporal && remote) return { temporal, remote, heartbeat };
  if (temporal === undefined && remote === undefined && heartbeat === undefined)
    return local || fresh ? null : undefined;
  const example = 'For example: ashore run --temporal 127.0.0.1:7233 --remote git@example.com:shop.git';
  throw new Refusal('usage', 'A cluster needs both --temporal and --remote.', example);
}

/** Shows a live table at a terminal, and one line per event elsewhere. Returns a function that stops it. */
async function showProgress(run: Run, stream: NodeJS.WriteStream): Promise<() => void> {
  if (isInteractive(stream)) return (await import('../views/table.js')).showTable(run, stream);
  const lines = run.onEvent(
    (event) => isNoteworthy(event) && stream.write(`${eventLine(event, event.task ?? run.name)}\n`),
  );
  const warnings = run.onWarning((warning) => stream.write(`! ${oneLine(warning)}\n`));
  return () => [lines, warnings].map((each) => each.unsubscribe());
}

const isFinished = ({ tasks }: Status, task?: string) =>
  tasks.some(({ id, state }) => id === task && (state === 'landed' || state === 'skipped'));

const codeAfter = (run: Run, status: Status, isSuccess: boolean) =>
  exitCodes[run.stoppedBy && status.state !== 'done' ? 'stopped' : isSuccess ? 'done' : standstillOf(status)];

const stopNoticeOf = ({ stoppedBy }: Run) =>
  stoppedBy && `Stopped by ${oneLine(stoppedBy.by)}. The executors' work is kept, and no attempt was spent.\n`;

export async function run(context: Context, flags: RunFlags): Promise<void> {
  const options = { agent: flags.agent, cluster: clusterOf(flags), notice: warn };
  if (flags.dryRun) return context.printResult(await (await context.open(options)).preview(flags), previewView);
  if (flags.detach) return detach(context, await context.open(options));

  const signal = abortOnSignals();
  const opened = await context.open({ ...options, signal });
  tellParentWhenRunning(opened);
  async function drain(given: DrainOptions): Promise<Status> {
    const hide = await showProgress(opened, context.textStream);
    return opened.drain(given).finally(hide);
  }
  const status = flags.inspect
    ? await (await import('./run-inspected.js')).runInspected(context, flags, { run: opened, signal, drain })
    : await drain(flags);
  const isReached = isFinished(status, flags.until);
  const reached = isReached && status.state !== 'done' ? `Stopped after ${flags.until}, as --until asked.\n` : '';
  context.printResult(status, () => `${stopNoticeOf(opened) ?? reached}${statusView(status)}`);
  process.exitCode = codeAfter(opened, status, isReached);
}

export async function doTask(context: Context, prompt: string, agent?: string): Promise<void> {
  const signal = abortOnSignals();
  const opened = await context.open({ detect: true, signal, notice: warn });
  let isTold = false;
  function onAdded({ task, isNew, live }: Addition) {
    const words = isNew ? `The task is ${task}.` : `The run has this task already, as ${task}.`;
    if (!isTold) context.say(`${words}${live ? ' The running engine has it.' : ''}`);
    isTold = true;
  }
  const hide = await showProgress(opened, context.textStream);
  const status = await opened.do(prompt, { agent, onAdded }).finally(hide);
  const notice = stopNoticeOf(opened) ?? (signal.aborted && status.state === 'running' ? stillRunning : '');
  const { commit, delivered, delivery } = status.tasks.find(({ id }) => id === status.task) ?? {};
  const done = `The base has the work of this prompt already, from ${short(commit ?? '')}. To have it done again, change its words.`;
  context.printResult(status, () => (delivered && !delivery ? done : `${notice}${statusView(status)}`));
  const isStopped = (opened.stoppedBy || signal.aborted) && !isFinished(status, status.task);
  process.exitCode = isStopped ? exitCodes.stopped : exitCodes[outcomeOf(status, status.task)];
}

export async function step(context: Context, task: string | undefined, agent?: string): Promise<void> {
  const opened = await context.open({ agent, signal: abortOnSignals() });
  const before = new Map((await opened.status()).tasks.map(({ id, path }) => [id, path]));
  const status = await opened.step(task);
  const moved = status.tasks.filter(({ id, path }) => path !== (before.get(id) ?? 'pending'));
  const describe = (each: TaskStatus) =>
    needsAttention(each) ? problemView(each) : `${markOf(each)} ${each.id}  ${before.get(each.id)} → ${detailOf(each)}`;
  context.printResult(status, () =>
    moved.length > 0 ? moved.map(describe).join('\n') : `No task moved.\n${statusView(status)}`,
  );
  process.exitCode = codeAfter(opened, status, moved.length > 0 || isFinished(status, task));
}
