import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { repoWith } from '../../driver.js';

const program = fileURLToPath(new URL('./fake-acp-agent.js', import.meta.url));

/**
 * Returns the `acp` command of an agent that follows a script:
 *
 * - `turns`: a prompt gets the first turn whose `when` it holds. That takes its `steps`, then answers `error` or `end`.
 * - A step is `{ say }`, `{ run, kind, asks }`, `{ used, cost }` or `{ exit }`. `ifCancelled` has a turn's last steps.
 * - `afterwards` has the steps that follow a turn's answer.
 * - `resumes` is `resume` or `load`, and with `forgets` those fail, or with `forgets: 'by exiting'` end it.
 * - `options` lists the values of each category.
 * - With `isDeaf` it ignores a cancel and the end of its input. With `state` it writes to that folder alone.
 */
export function fakeAcp(repo, script) {
  const file = join(repo.scratch, `${randomUUID()}.json`);
  writeFileSync(file, JSON.stringify(script));
  return `'${process.execPath}' '${program}' '${file}'`;
}

/** A repository whose plans need no sandbox and no checks. */
export async function openRepo(files = {}) {
  const repo = await repoWith(files);
  repo.defaults = { sandbox: 'off', verify: 'none', agent: 'fake' };
  return repo;
}

/** What the agent was sent for a task, of these methods. */
export const heard = (repo, task, ...methods) =>
  repo
    .tally(`acp-${task}`)
    .map((line) => JSON.parse(line))
    .filter(({ method }) => methods.includes(method));

export const costs = (amount, used = 100) => ({ used, cost: { amount, currency: 'USD' } });

export const handsIn = (result) => ({ say: `Here it is.\n\`\`\`ashore-result\n${JSON.stringify(result)}\n\`\`\`` });
