import { readAnswer, usageIn } from '../../agents/result.js';
import { readBytes } from '../../files.js';
import { jobFiles, readTranscript } from '../../jobs/folder.js';
import type { Progress } from '../protocol.js';

const tailBytes = 32 * 1024;

/** Reads a job's progress from its folder, cut down to fit a heartbeat. */
export function progressIn(folder: string): Omit<Progress, 'attempt' | 'labels'> {
  const { log, result } = jobFiles(folder);
  const whole = readTranscript(folder);
  const transcript = whole && {
    ...whole,
    message: whole.message?.slice(-600),
    structured: undefined,
    trouble: undefined,
  };
  const { usd, tokens } = usageIn(readAnswer(result));
  const usage = usd === undefined && tokens === undefined ? undefined : { usd, tokens };
  const { bytes, size } = readBytes(log, -tailBytes);
  return { tail: bytes.toString('base64'), bytes: size, transcript, usage };
}
