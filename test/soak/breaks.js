import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** By the audit that must notice it: a fault to put into a copy of the compiled product, as `[file, text, replacement]`. */
export const breaks = {
  // A change that is put on a moved base is taken for the tree that passed at its landing.
  checked: ['actors/delivery/task-proposal.js', 'made.tree === landed.tree && base.tree === landed.baseTree', 'true'],
  // An agent that was killed has its edits thrown away.
  lost: [
    'actors/agents/execute.js',
    'return executionFrom(ran);',
    `if (ran.ending.kind === 'fault')
      (await import('node:child_process')).execSync('git reset --hard; git clean -df', { cwd: worktree.path });
    return executionFrom(ran);`,
  ],
  // A new engine does not attach to a job that has started.
  twice: ['actors/jobs/runner.js', "return await this.awaitEnd(folder, jobEnd('lost'));", "return jobEnd('lost');"],
  // A running agent is not stopped at the cap.
  cap: ['engine/budget/spend-tracker.js', 'return world.stopJobs(', 'return Promise.resolve('],
  // A supervisor outlives its engine and its last job.
  process: [
    'actors/jobs/supervisor/supervisor.js',
    'engineIsGone = true;',
    'engineIsGone = setInterval(() => {}, 1e6);',
  ],
  // The services of every other task are not stopped.
  port: [
    'actors/workspaces/jobs/services.js',
    'await ctx.jobs.stop(key, halt);',
    'if (!/issue-[0-9]*[13579][/]/.test(key)) await ctx.jobs.stop(key, halt);',
  ],
  // A worktree is never used again.
  workspace: ['machines/run/pool.js', 'let number = 1;', 'let number = (this.last = (this.last ?? 0) + 1);'],
};

export function applyBreak(name, dist) {
  const [file, text, replacement] = breaks[name];
  const parts = readFileSync(join(dist, file), 'utf8').split(text);
  if (parts.length !== 2) throw new Error(`The break "${name}" no longer applies: ${file} must have "${text}" once.`);
  writeFileSync(join(dist, file), parts.join(replacement));
}
