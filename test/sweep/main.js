import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { basename } from 'node:path';
import { parseArgs } from 'node:util';
import pLimit from 'p-limit';
import { runChain } from './chain.js';
import { sweep } from './sweep.js';

// node test/sweep/main.js [plan…] [--all|--kinds] [--split] [--amid] [--at <regexp>] [--kill engine|everything] [--jobs N] [--bail] [--verbose]
//
// Each module in plans/ gives `files`, `plan`, the `attempts` of each task that needs more than one, and the findings
// that its agent must have `answered`; perhaps also the `fixes` that its waves add, the `filesIn` further
// repositories, and a default for --at. With `prunes`, `git gc --prune=now` follows each kill of everything.
// A person may take steps `before` and `after` the run; `judgeAfter` judges the latter. A task may change the file `edits`.
// `prepare` gives the repository a forge.
// Its outcome may not depend on timing. With `everyPoint`, or under --all, it is
// killed at every point; otherwise once at each kind, which is a point less its task, round and occurrence.
// --kinds keeps to one of each kind even so.
// --split kills the engine alone at half of the points, and everything at the rest, where the default does both at all.
// --amid kills in the middle of each git command instead, where the instant is left to chance.
// --at keeps to the points whose labels match, to look into a failure.

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    all: { type: 'boolean' },
    kinds: { type: 'boolean' },
    split: { type: 'boolean' },
    amid: { type: 'boolean' },
    at: { type: 'string', default: '' },
    kill: { type: 'string' },
    jobs: { type: 'string', default: String(availableParallelism()) },
    bail: { type: 'boolean' },
    verbose: { type: 'boolean' },
  },
});

const folder = new URL('./plans/', import.meta.url);
const names = positionals.length > 0 ? positionals : readdirSync(folder).map((file) => basename(file, '.js'));
const victims = ['engine', 'everything'].filter((each) => each === (flags.kill ?? each));
if (victims.length === 0) throw new Error('--kill takes "engine" or "everything".');

const limit = pLimit(Number(flags.jobs));
const totals = { passed: 0, failed: 0 };

function step(title, act, describe) {
  return limit(async () => {
    if (flags.bail && totals.failed > 0) return undefined;
    const began = performance.now();
    try {
      const result = await act();
      totals.passed++;
      console.log(`✓ ${title}: ${describe(result)} (${Math.round((performance.now() - began) / 1000)} s)`);
      return result;
    } catch (error) {
      totals.failed++;
      console.log(`✗ ${title}: ${error.message}`);
      return undefined;
    }
  });
}

async function sweepPlan(name) {
  const { default: subject } = await import(new URL(`${name}.js`, folder));
  const unit = flags.all || (subject.everyPoint && !flags.kinds) ? 'points' : 'kinds';
  const undisturbed = await step(
    `${name}, undisturbed`,
    async () => {
      const { outcome, points } = await runChain(subject);
      return { outcome, points: points.filter(({ label }) => label.includes(': amid ') === Boolean(flags.amid)) };
    },
    ({ points }) => {
      const count = (field) => new Set(points.map((point) => point[field])).size;
      return `${count('label')} points of ${count('kind')} kinds`;
    },
  );
  if (!undisturbed) return;

  const sweeps = victims.map((victim) => {
    const title = `${name}, killing ${victim === 'engine' ? 'the engine' : victim}`;
    const onChain = (news) => flags.verbose && console.log(`  ${title}, ${news}`);
    return step(
      title,
      () =>
        sweep(subject, undisturbed, {
          unit,
          at: new RegExp(flags.at || (!flags.all && subject.at) || ''),
          killsAll: victim === 'everything',
          isSplit: flags.split,
          onChain,
        }),
      ({ found, hit, byChance, kills, chains, executorsKilled }) =>
        [
          `${hit} of ${found} ${unit} hit by ${kills} kills in ${chains} chains`,
          executorsKilled > 0 ? `, ${executorsKilled} executors cut short` : '',
          byChance.length > 0 ? `; the other ${byChance.length} were not in a second undisturbed run` : '',
          ...(flags.verbose ? byChance.map((each) => `\n    ${each}`) : []),
        ].join(''),
    );
  });
  await Promise.all(sweeps);
}

await Promise.all(names.map(sweepPlan));
console.log(`${totals.passed} passed, ${totals.failed} failed`);
process.exitCode = Number(totals.failed > 0);
