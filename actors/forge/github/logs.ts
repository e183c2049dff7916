import { stripVTControlCharacters } from 'node:util';
import type { CheckRun } from '../checks.js';
import type { Api } from './api.js';
import { hasStatus, Rejection } from './failure.js';
import { jobOf } from './runs.js';

const longestLog = 1_000_000;

/** A log can be of gigabytes, so no more than its end is ever held. */
async function endOf(stream: AsyncIterable<Uint8Array>): Promise<string> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    length += chunk.length;
    while (length - (chunks[0]?.length ?? 0) >= longestLog) length -= chunks.shift()?.length ?? 0;
  }
  // The cut may fall within a character, and a log begins with a byte order mark.
  return Buffer.concat(chunks)
    .subarray(-longestLog)
    .toString()
    .replace(/^[\ufffd\ufeff]+/, '');
}

/** Newer releases of gh print no log that has colours without this flag. Older ones reject it before any request. */
const download = (api: Api, path: string) =>
  api.api(['--allow-escape-sequences', path], { read: endOf }).catch((error: unknown) => {
    if (error instanceof Rejection && error.failure.said.includes('unknown flag'))
      return api.api([path], { read: endOf });
    throw error;
  });

export async function logOf(api: Api, run: CheckRun): Promise<string | undefined> {
  const job = jobOf(run);
  if (!job) return undefined;
  try {
    return stripVTControlCharacters(await download(api, api.pathOf(`actions/jobs/${job}/logs`)));
  } catch (error) {
    // The log has expired, or the job has written none yet.
    if (hasStatus(error, 404, 410)) return undefined;
    throw error;
  }
}
