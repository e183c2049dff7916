import cliTruncate from 'cli-truncate';
import { createLogUpdate } from 'log-update';
import prettyMs from 'pretty-ms';
import { type Diagnosis, diagnose, type Observation } from '../../engine/setup/doctor.js';
import type { Context } from '../context.js';
import { exitCodes, interruptible } from '../exit.js';
import { counted, icons, indented, isInteractive, joinLines, lastLines, oneLine } from '../text.js';

function observationView(observation: Observation): string {
  const { level, topic, message } = observation;
  const first = `${icons[level]} ${topic.padEnd(8)}  ${indented(message, 12).trimStart()}`;
  if (observation.level === 'ok') return first;
  const { evidence, remedy } = observation;
  return joinLines(first, evidence && indented(lastLines(evidence, 15), 14), indented(remedy, 12));
}

/** A part that takes fewer ms is not worth a line. */
const noticeable = 200;

const seconds = (ms: number) => `${(ms / 1000).toFixed(1)}s`;
const total = (parts: Diagnosis['parts']) => parts.reduce((sum, { ms }) => sum + ms, 0);

function summaryView({ ok, observations, parts }: Diagnosis): string {
  const slow = parts.filter(({ ms }) => ms >= noticeable);
  const rest = { doing: 'the rest', ms: total(parts) - total(slow) };
  const failures = observations.filter(({ level }) => level === 'failure');
  return joinLines(
    `It took ${seconds(total(parts))}${slow.length > 0 ? ':' : '.'}`,
    slow.length > 0 && [...slow, rest].map(({ doing, ms }) => `${seconds(ms).padStart(10)}  ${oneLine(doing)}`),
    ok ? 'Nothing here would stop a run. Next: ashore run' : `${counted(failures.length, 'failure')} would stop a run.`,
  );
}

/** On a terminal, keeps a last line that says what a slow part is doing. */
function progressLine(stream: NodeJS.WriteStream) {
  const paint = isInteractive(stream) ? createLogUpdate(stream, { showCursor: true }) : undefined;
  let part: { doing: string; began: number } | undefined;
  const timer = setInterval(() => {
    const ms = performance.now() - (part?.began ?? Infinity);
    if (!part || ms < noticeable) return;
    const line = `… ${prettyMs(ms, { colonNotation: true, secondsDecimalDigits: 0 }).padEnd(8)}  ${oneLine(part.doing)}`;
    paint?.(cliTruncate(line, stream.columns || 80));
  }, noticeable);
  return {
    begin({ doing }: { doing: string }) {
      part = { doing, began: performance.now() };
    },
    clear: () => paint?.clear(),
    end() {
      clearInterval(timer);
      paint?.clear();
    },
  };
}

export async function doctor(context: Context): Promise<void> {
  const progress = progressLine(context.textStream);
  function onObservation(observation: Observation): void {
    progress.clear();
    context.say(observationView(observation));
  }
  const diagnosis = await interruptible((signal) =>
    diagnose({ ...context, signal, onObservation, onPart: progress.begin }).finally(progress.end),
  );
  if (!diagnosis) return;
  context.printResult(diagnosis, summaryView);
  if (!diagnosis.ok) process.exitCode = exitCodes.refused;
}
