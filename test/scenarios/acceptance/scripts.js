import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { agent, tallies, until } from '../../driver.js';

/**
 * A plan's lines for an agent that follows a script: for each task, a command a turn, of which the last repeats.
 * `repo.tally(task)` gives the role and the attempt of each turn.
 */
export function scripted(script) {
  const cases = Object.entries(script).flatMap(([task, turns]) =>
    turns.map((command, index) => `${task}/${index === turns.length - 1 ? '*' : index + 1}) ${command}\n;;`),
  );
  return agent(
    [
      tallies('$ASHORE_TASK', '$ASHORE_ROLE $ASHORE_ATTEMPT'),
      'turn=$(grep -c "" "$SCRATCH/$ASHORE_TASK.tally")',
      'cat > "$SCRATCH/$ASHORE_TASK.$turn.brief"',
      'cp "$ASHORE_PACKET" "$SCRATCH/$ASHORE_TASK.$turn.packet"',
      `case "$ASHORE_TASK/$turn" in\n${cases.join('\n')}\nesac`,
    ].join('\n'),
  );
}

/** A task for the scripted agent. */
export const asks = (id, more = {}) => ({ id, prompt: `Do the work of ${id}.`, ...more });

const kept = (repo, name) => readFileSync(join(repo.scratch, name), 'utf8');
export const briefOf = (repo, task, turn) => kept(repo, `${task}.${turn}.brief`);
export const packetOf = (repo, task, turn) => JSON.parse(kept(repo, `${task}.${turn}.packet`));

const waitsUntil = (condition) => `until ${condition} || [ ! -d "$SCRATCH" ]; do sleep 0.1; done`;

/** A command that waits until this many have come to it, so that all of them began from the same commit. */
export const meets = (count, name = 'meeting') =>
  `${tallies(name, 'here')}; ${waitsUntil(`[ $(grep -c "" "$SCRATCH/${name}.tally") -ge ${count} ]`)}`;

/** A command that waits until a task is on the branch. */
export const awaitsLanding = (task) =>
  waitsUntil(
    `[ -n "$(git --git-dir="$SCRATCH/repo/.git" log -1 --format=%h --grep='^Ashore-Task: ${task}$' ashore/work)" ]`,
  );

/** Each task's reason for being blocked, or else its state. */
export const outcomesOf = (run) =>
  Object.fromEntries((run.tasks ?? [{ id: run.stderr }]).map(({ id, state, reason }) => [id, reason?.kind ?? state]));

export const titlesOf = (task) => task.findings.map(({ title }) => title);

/** The entries of one type in a task's story. */
export async function told(repo, task, type) {
  return (await repo.ashore('why', task, '--json')).json.story.filter((entry) => entry.type === type);
}

/** Follows a running engine's events. `cameTo` waits until one of a task's machines of a kind has been in a state. */
export function follow(repo) {
  let text = '';
  repo.start(['events', '--json', '--follow']).stdout.on('data', (chunk) => {
    text += chunk;
  });
  const events = (kind, path) =>
    text
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((event) => event.kind === kind && event.path === path);
  const cameTo = (kind, task, path) =>
    until(() => events(kind, path).some((event) => event.task === task), `the ${kind} of ${task} to be ${path}`);
  return { cameTo };
}
