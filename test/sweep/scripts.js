import { agent, reports, tallies } from '../driver.js';

// What the plans are written with. Any of their commands may be killed and run again, so an agent writes whole
// files, and acts on the findings that it is given and not on how often it has run.

const waitFor = (condition) => `until ${condition} || [ ! -d "$SCRATCH" ]; do sleep 0.1; done`;

export const writes = (path, ...lines) => `printf '%s\\n' ${lines.map((line) => `'${line}'`).join(' ')} > ${path}`;

/**
 * A plan's lines for an agent with a script for each task: `first`, and one for each source of findings that it can
 * answer. `repo.tally('answered')` says which it did.
 */
export function scriptedAgent(scripts) {
  const cases = Object.entries(scripts).map(([id, { first, ...answers }]) => {
    const branches = Object.entries(answers).map(
      ([source, script]) =>
        `if grep -q '"source":"${source}"' "$ASHORE_PACKET"; then ${tallies('answered', `${id} ${source}`)}; ${script}; exit; fi`,
    );
    return `${id}) ${[...branches, first].join('\n')};;`;
  });
  return agent([reports({ usage: { usd: 0.25, tokens: 100 } }), 'case $ASHORE_TASK in', ...cases, 'esac'].join('\n'));
}

/**
 * Makes two tasks race with a known result: the loser's work is complete before the winner's begins, and yet the
 * winner lands first. `winner` goes before the winner's script, and `loser` before the loser's check.
 */
export function race(winner) {
  const mark = `"$SCRATCH/${winner}.may-start"`;
  const hasLanded = `[ -n "$(git --git-dir="$SCRATCH/repo/.git" rev-list --grep='^Ashore-Task: ${winner}$' ashore/work)" ]`;
  return { winner: waitFor(`[ -e ${mark} ]`), loser: `: > ${mark}; ${waitFor(hasLanded)}` };
}
