import { readOwnJson } from '../files.js';
import { jobFiles, readWhereabouts } from '../jobs/folder.js';
import { tailOf } from '../jobs/report.js';
import type { Transcript } from './programs/adapter.js';

export const peekTranscript = (folder: string) => readOwnJson<Transcript>(jobFiles(folder).transcript);

/** Describes what a running job is doing, from its transcript or else its last line of output. */
export function activityIn(folder: string): string | undefined {
  const transcript = peekTranscript(folder);
  const words = transcript
    ? transcript.activity
    : tailOf(jobFiles(folder).log, 1000)
        .split(/[\r\n]/)
        .at(-1);
  const { worker, note } = readWhereabouts(folder) ?? {};
  return [worker && `on ${worker}`, note ?? words?.slice(0, 200)].filter(Boolean).join(': ') || undefined;
}
