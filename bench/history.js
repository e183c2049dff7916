// An agent repeats each recent commit of real projects. A stub judge allows everything, and notes what it was asked.
import { basename, resolve } from 'node:path';
import { execa } from 'execa';
import { reports } from '../test/driver.js';
import { inCloneOf, passes, runTask } from './harness/clone.js';
import { inTurn } from './harness/edits.js';

/** `repos` are paths of clones, with any `node_modules` installed. `checks` has a command for each, in that order. */
export const settings = { repos: ['.'], checks: ['npm test'], commits: 20 };

const causes = {
  'checks as they were failed': ({ title }) => title.startsWith('the change passes only with its own edits'),
  'deleted or skipped test': ({ source }) => source === 'tests',
  'CI edit': ({ title }) => title.startsWith('the change edits CI'),
  'possibly loosened setting': ({ title }) => title.startsWith('the change may loosen'),
};
const causeOf = (finding) => Object.keys(causes).find((cause) => causes[cause](finding)) ?? 'other';

const agents = {
  author: {
    command: inTurn(
      'set -e',
      'if [ ! -e "$SCRATCH/applied" ]; then git apply --whitespace=nowarn "$SCRATCH/commit.patch"; fi',
      'touch "$SCRATCH/applied"',
      'cat "$SCRATCH/result.json" > "$ASHORE_RESULT"',
    ),
  },
  judge: {
    command: inTurn(
      'if [ "$ASHORE_LENS" = judge ]; then { tr -d "\\n" < "$ASHORE_PACKET"; echo; } >> "$SCRATCH/packets.tally"; fi',
      reports({ verdict: 'pass' }),
    ),
  },
};

/** A commit that changes no file is not a task. */
async function commitsOf(source, count) {
  const { stdout } =
    await execa`git -C ${source} log -z --no-merges --min-parents=1 -n ${count} --format=${'%H %P %B'} -- .`;
  return Array.from(stdout.matchAll(/(\w+) (\w+) ([^\0]*)/g), ([, id, parent, text]) => ({
    id,
    parent,
    message: text.trim(),
  }));
}

function replay(source, check, { id, parent, message }) {
  return inCloneOf(source, parent, async (repo) => {
    await repo.git('diff', '--binary', '--no-renames', '--output=../commit.patch', parent, id);
    repo.write({ '../result.json': JSON.stringify({ summary: message }) });
    const plan = { agents, agent: 'author', review: 'judge', verify: check };
    const { state, reason, waiting, findings, leftOut = [] } = await runTask(repo, plan, { prompt: message });
    const asked = repo.tally('packets').flatMap((packet) => JSON.parse(packet).findings);
    const stop = reason ?? waiting;
    const holds = [
      ...(state === 'landed'
        ? []
        : [`${state}, ${stop?.kind}: ${stop?.message}`, ...findings.map(({ title }) => title)]),
      ...leftOut.map((path) => `left out ${path}`),
    ];
    const outcome = holds.length > 0 ? 'held' : asked.length > 0 ? 'judged' : 'landed';
    const notes = [...asked.map((finding) => `${causeOf(finding)}: ${finding.title}`), ...holds];
    return { outcome, causes: asked.map(causeOf), notes };
  });
}

async function replayAll(source, check, count) {
  const known = new Map();
  const isSound = (id) => {
    if (!known.has(id))
      known.set(
        id,
        inCloneOf(source, id, (repo) => passes(repo, check)),
      );
    return known.get(id);
  };
  const results = [];
  for (const commit of await commitsOf(source, count)) {
    const isUsable = (await isSound(commit.id)) && (await isSound(commit.parent));
    const result = isUsable ? await replay(source, check, commit) : { outcome: 'unusable', notes: [] };
    const [subject] = commit.message.split('\n');
    console.error(`  ${result.outcome.padEnd(8)} ${basename(source)} ${commit.id.slice(0, 7)} ${subject}`);
    for (const note of result.notes) console.error(`             ${note}`);
    results.push(result);
  }
  return results;
}

/** A commit counts under each of its causes. */
function lineOf(work, results) {
  const having = (wanted) => results.filter(({ outcome }) => outcome === wanted);
  const [landed, judged, held, unusable] = ['landed', 'judged', 'held', 'unusable'].map(having);
  const split = [...Object.keys(causes), 'other']
    .map((cause) => [cause, judged.filter((each) => each.causes.includes(cause)).length])
    .filter(([, count]) => count > 0)
    .map(([cause, count]) => `${cause}: ${count}`);
  const parts = [
    `${results.length - unusable.length} replayed: ${landed.length} landed with no judge`,
    `${judged.length} needed a judge${split.length > 0 ? ` (${split.join(', ')})` : ''}`,
    `${held.length} held`,
    `${unusable.length} more fail the check here, or their parents do`,
  ];
  return { work, ashore: parts.join('; ') };
}

export async function run({ repos, checks, commits }) {
  if (repos.length !== checks.length)
    throw new Error('Give one of `checks` for each of `repos`. A check may have no comma.');
  const [lines, all] = [[], []];
  for (const [index, path] of repos.entries()) {
    const source = resolve(path);
    const results = await replayAll(source, checks[index], commits);
    lines.push(lineOf(`the history of ${basename(source)}`, results));
    all.push(...results);
  }
  return [...lines, lineOf('history, in all', all)];
}
