import { jobFiles, readTranscript, readWhereabouts } from '../jobs/folder.js';
import { tailOf } from '../jobs/report.js';

/** Describes what a running job is doing, from its transcript or else its last line of output. */
export function activityIn(folder: string): string | undefined {
  const transcript = readTranscript(folder);
  const words = transcript
    ? transcript.activity
    : tailOf(jobFiles(folder).log, 1000)
        .split(/[\r\n]/)
        .at(-1);
  const { worker, note } = readWhereabouts(folder) ?? {};
  return [worker && `on ${worker}`, note ?? words?.slice(0, 200)].filter(Boolean).join(': ') || undefined;
}
