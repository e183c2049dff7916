import { stripVTControlCharacters } from 'node:util';
import { endOf, longestLog } from '../answers.js';
import type { CheckRun } from '../checks.js';
import type { Api } from './api.js';
import { hasStatus, Rejection } from './failure.js';
import { jobOf } from './runs.js';

/** The cut may fall within a character, and a log begins with a byte order mark. */
const read = async (stream: AsyncIterable<Uint8Array>) =>
  (await endOf(stream, longestLog)).replace(/^[\ufffd\ufeff]+/, '');

/** Newer releases of gh print no log that has colours without this flag. Older ones reject it before any request. */
const download = (api: Api, path: string) =>
  api.api(['--allow-escape-sequences', path], { read }).catch((error: unknown) => {
    if (error instanceof Rejection && error.failure.said.includes('unknown flag')) return api.api([path], { read });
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
