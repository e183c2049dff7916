import type { Run } from '../../engine/run.js';
import { isInteractive, oneLine } from '../text.js';
import { eventLine, isNews } from './events.js';

/** Shows a run as it goes: a table at a terminal, and one line an event anywhere else. It gives the way to stop. */
export async function showProgress(run: Run, stream: NodeJS.WriteStream): Promise<() => void> {
  if (isInteractive(stream)) return (await import('./table.js')).showTable(run, stream);
  const lines = run.onEvent((event) => isNews(event) && stream.write(`${eventLine(event, event.task ?? run.name)}\n`));
  const warnings = run.onWarning((warning) => stream.write(`! ${oneLine(warning)}\n`));
  return () => [lines, warnings].map((each) => each.unsubscribe());
}
