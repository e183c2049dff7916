import { type JobEnd, readAbout, readEnd } from '../../jobs/folder.js';
import { quoted } from '../../jobs/report.js';
import type { RepoContext } from '../../repo-context.js';
import type { Worktree } from '../record.js';

// A job's processes end with it. A plan that starts a server in `setup`, or in one check for the next, cannot work,
// and no agent should be paid to repair that.

/** The first of these commands, which ran as the parts of `key`, that left a process running. */
export const leftoverOf = (ctx: RepoContext, key: string, commands: string[]) =>
  commands.find((_, index) => readEnd(ctx.jobs.folderOf(`${key}${index + 1}`))?.hadLeftovers);

const refused =
  /ECONNREFUSED|connection refused|(failed|unable|could ?n[o']t) (to )?connect|fetch failed|no such process/i;

/** With `--silent`, curl tells of a refused connection only by this exit code. */
const isSilentCurl = (command: string, { exit }: JobEnd) => exit === 7 && command.includes('curl');

/** If a failed check could not reach a server that an earlier command had started, says so. */
export function missedServer(
  ctx: RepoContext,
  { installed }: Worktree,
  earlierKeys: string[],
  failed: { command: string; end: JobEnd; output: string },
): string | undefined {
  if (!refused.test(failed.output) && !isSilentCurl(failed.command, failed.end)) return undefined;
  const earlier = earlierKeys.map((key) => ctx.jobs.folderOf(key)).find((folder) => readEnd(folder)?.hadLeftovers);
  const starter = installed?.leftBy ?? (earlier && readAbout(earlier)?.command);
  return (
    starter && `could not reach a server. What ${quoted(starter)} started was ended with it: put it under "services"`
  );
}
