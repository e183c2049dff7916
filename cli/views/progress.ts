import type { Run } from '../../engine/run.js';
import { isInteractive, oneLine } from '../text.js';
import { eventLine, isNoteworthy } from './events.js';

/** Shows a live table at a terminal, and one line per event elsewhere. Returns a function that stops it. */
export async function showProgress(run: Run, stream: NodeJS.WriteStream): Promise<() => void> {
  if (isInteractive(stream)) return (await import('./table.js')).showTable(run, stream);
  const lines = run.onEvent(
    (event) => isNoteworthy(event) && stream.write(`${eventLine(event, event.task ?? run.name)}\n`),
  );
  const warnings = run.onWarning((warning) => stream.write(`! ${oneLine(warning)}\n`));
  return () => [lines, warnings].map((each) => each.unsubscribe());
}
