import { readFileSync } from 'node:fs';
import { lstatIfThere, replaceFile } from '../files.js';
import { type JobEnd, jobFiles } from '../jobs/folder.js';
import type { RepoContext } from '../repo-context.js';
import { keysToMask } from './keys.js';
import { secretsOf } from './known.js';
import { mask, maskAll } from './mask.js';

/** secretlint takes 40 ms for each megabyte. */
const largest = 8 * 1024 * 1024;

/**
 * Masks what an executor's job has left, once it has ended. Its result did not pass through the
 * supervisor, which also knows fewer kinds of key than secretlint does.
 */
export async function scrub(ctx: RepoContext, key: string, end: JobEnd): Promise<JobEnd> {
  const files = jobFiles(ctx.jobs.folderOf(key));
  const texts = [files.log, files.result, files.events, files.transcript, files.end].flatMap((path) => {
    const stats = lstatIfThere(path);
    return stats?.isFile() && stats.size <= largest ? { path, text: readFileSync(path, 'utf8') } : [];
  });
  const said = texts.flatMap(({ path, text }) => (path === files.log || path === files.result ? text : []));
  const keys = await keysToMask([...said, end.transcript?.message].join('\n'));
  const secrets = [...(await secretsOf(ctx)), ...keys];
  for (const { path, text } of keys.length > 0 ? texts : texts.filter((each) => each.path === files.result)) {
    const masked = mask(text, secrets);
    if (masked !== text) replaceFile(path, masked);
  }
  return keys.length > 0 ? maskAll(end, keys) : end;
}
