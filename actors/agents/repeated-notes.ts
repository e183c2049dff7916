import { dirname } from 'node:path';
import type { Assignment } from '../../machines/execution.js';
import { lstatIfThere, readOwnJson, replaceFile, replaceJson, textIfThere } from '../files.js';
import { jobFiles } from '../jobs/folder.js';
import { jobsOf } from '../jobs/logs.js';
import { notesHeading } from './brief-parts.js';

/** Notes of fewer characters than this take less room than the files around them. */
const leastWorthCutting = 1000;

/** The executor could write in its folder, and may have put a link to a secret in place of a file. */
const isPlainFile = (path: string) => lstatIfThere(path)?.isFile() === true;

/**
 * Every attempt is given all of its task's notes, so their copies would grow with the square of the retries. Before an
 * attempt starts in `folder`, this cuts them from the prompt and the packet of the attempt before it.
 */
export function cutRepeatedNotes(folder: string, { task, notes }: Assignment): void {
  if (JSON.stringify(notes).length < leastWorthCutting) return;
  const last = jobsOf(dirname(dirname(folder)), task).findLast(({ kind }) => kind === 'executor');
  if (!last?.end) return;
  const { prompt, sequel, packet } = jobFiles(dirname(last.log));
  const pointer = `The notes and answers that it was given are those before this attempt in: ashore why ${task}`;
  for (const path of [prompt, sequel].filter(isPlainFile)) {
    const text = textIfThere(path) ?? '';
    const start = text.lastIndexOf(`\n## ${notesHeading}\n`);
    if (start >= 0) replaceFile(path, `${text.slice(0, start)}\n## ${notesHeading}\n\n${pointer}\n`);
  }
  const given = isPlainFile(packet) && readOwnJson<object>(packet);
  if (given) replaceJson(packet, { ...given, answers: [], notes: [pointer] });
}
