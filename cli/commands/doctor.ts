import { diagnose, type Observation } from '../../engine/setup/doctor.js';
import type { Context } from '../context.js';
import { exitCodes, interruptible } from '../exit.js';
import { counted, icons, indented, joinLines, lastLines } from '../text.js';

function observationView(observation: Observation): string {
  const { level, topic, message } = observation;
  const first = `${icons[level]} ${topic.padEnd(8)}  ${indented(message, 12).trimStart()}`;
  if (observation.level === 'ok') return first;
  const { evidence, remedy } = observation;
  return joinLines(first, evidence && indented(lastLines(evidence, 15), 14), indented(remedy, 12));
}

export async function doctor(context: Context): Promise<void> {
  const onObservation = (observation: Observation) => context.say(observationView(observation));
  const diagnosis = await interruptible((signal) => diagnose({ ...context, signal, onObservation }));
  if (!diagnosis) return;
  const failures = diagnosis.observations.filter(({ level }) => level === 'failure');
  const failed = `${counted(failures.length, 'failure')} would stop a run.`;
  context.printResult(diagnosis, () => (diagnosis.ok ? 'Nothing here would stop a run. Next: ashore run' : failed));
  if (!diagnosis.ok) process.exitCode = exitCodes.refused;
}
