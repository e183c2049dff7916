import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { peekTranscript } from '../../agents/job-activity.js';
import { readAnswer, usageIn } from '../../agents/result.js';
import { ifThere } from '../../files.js';
import { jobFiles } from '../../jobs/folder.js';
import type { Progress } from '../protocol.js';

const tailBytes = 32 * 1024;

function endOf(log: string): Pick<Progress, 'tail' | 'bytes'> {
  const file = ifThere(() => openSync(log, 'r'));
  if (file === undefined) return { tail: '', bytes: 0 };
  try {
    const { size } = fstatSync(file);
    const tail = Buffer.alloc(Math.min(size, tailBytes));
    readSync(file, tail, 0, tail.length, size - tail.length);
    return { tail: tail.toString('base64'), bytes: size };
  } finally {
    closeSync(file);
  }
}

/** What a job's folder shows so far, cut down to what fits a heartbeat. */
export function progressIn(folder: string): Omit<Progress, 'attempt' | 'labels'> {
  const { log, result } = jobFiles(folder);
  const whole = peekTranscript(folder);
  const transcript = whole && {
    ...whole,
    message: whole.message?.slice(-600),
    structured: undefined,
    trouble: undefined,
  };
  const { usd, tokens } = usageIn(readAnswer(result));
  return { ...endOf(log), transcript, usage: usd === undefined && tokens === undefined ? undefined : { usd, tokens } };
}
