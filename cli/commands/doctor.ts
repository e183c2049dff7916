import { diagnose, type Observation } from '../../engine/setup/doctor.js';
import type { Context } from '../context.js';
import { exitCodes } from '../exit.js';
import { interruptible } from '../interruption.js';
import { colors, counted, indented, lastLines } from '../text.js';

const marks = { ok: colors.green('✓'), warning: colors.yellow('!'), failure: colors.red('✗') };

function observationView(observation: Observation): string {
  const { level, topic, message } = observation;
  const first = `${marks[level]} ${topic.padEnd(8)}  ${indented(message, 12).trimStart()}`;
  if (observation.level === 'ok') return first;
  const evidence = observation.evidence ? [indented(lastLines(observation.evidence, 15), 14)] : [];
  return [first, ...evidence, indented(observation.remedy, 12)].join('\n');
}

export async function doctor(context: Context): Promise<void> {
  const onObservation = (observation: Observation) => context.say(observationView(observation));
  const diagnosis = await interruptible((signal) => diagnose({ ...context, signal, onObservation }));
  if (!diagnosis) return;
  const failures = diagnosis.observations.filter(({ level }) => level === 'failure');
  context.answer(diagnosis, () =>
    diagnosis.ok
      ? 'Nothing here would stop a run. Next: ashore run'
      : `${counted(failures.length, 'failure')} would stop a run.`,
  );
  if (!diagnosis.ok) process.exitCode = exitCodes.refused;
}
