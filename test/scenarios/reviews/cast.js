import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { reports, tallies } from '../../driver.js';

export const passes = reports({ verdict: 'pass', findings: [] });
export const finds = (...findings) => reports({ verdict: 'fail', findings });
export const finding = (severity, title, more = {}) => ({
  severity,
  title,
  detail: `Because: ${title}`,
  file: 'a',
  line: 1,
  ...more,
});

/** An executor whose every attempt changes its task's file. */
export const author = {
  command: `${tallies('author-$ASHORE_TASK', '$ASHORE_ROLE')}; cat > "$SCRATCH/brief-$ASHORE_TASK"; echo "attempt $ASHORE_ATTEMPT" > $ASHORE_TASK`,
};

/** A reader that runs the nth of these scripts in cycle n, and the last one from then on. It keeps what it was given. */
export function reader(name, ...scripts) {
  const keep = `cat > "$SCRATCH/${name}-$ASHORE_TASK-$ASHORE_ATTEMPT.md"; cp "$ASHORE_PACKET" "$SCRATCH/${name}-$ASHORE_TASK-$ASHORE_ATTEMPT.json"`;
  const cases = scripts.map((script, index) => `${index === scripts.length - 1 ? '*' : index + 1}) ${script};;`);
  return {
    command: `${tallies(`${name}-$ASHORE_TASK`, '$ASHORE_ROLE $ASHORE_LENS')}; ${keep}; case $ASHORE_ATTEMPT in ${cases.join(' ')} esac`,
  };
}

export const kept = (repo, name) => readFileSync(join(repo.scratch, name), 'utf8');

export const cyclesOf = async (repo, task) =>
  (await repo.ashore('why', task, '--json')).json.story.filter(({ type }) => type === 'review');

/** The id of the finding with this title in the reader's packet. */
export const idOf = (title) =>
  `$(grep -o '"id":"review-[0-9a-f]*","source":"review","severity":"P.","title":"${title}"' "$ASHORE_PACKET" | cut -d'"' -f4)`;
