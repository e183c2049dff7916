import { reports, repoWith } from '../../driver.js';

/** A product of one function, its test, and the script that runs the tests. */
export const sums = {
  'sum.js': 'module.exports = (a, b) => a + b;\n',
  'test/sum.test.js': "require('assert').equal(require('../sum.js')(1, 2), 3);\n",
  'check.sh': 'set -e\nfor each in test/*.test.js; do node "$each"; done\n',
};

export async function sumsRepo(more = {}) {
  const repo = await repoWith({ ...sums, ...more });
  repo.defaults = { verify: 'sh check.sh' };
  return repo;
}

export const replaces = (path, from, to) => `sed 's|${from}|${to}|' ${path} > edited && mv edited ${path}`;
export const breaksSum = replaces('sum.js', 'a + b', 'a * b');
export const expectsTwo = replaces('test/sum.test.js', ', 3)', ', 2)');
export const multiplies = `${breaksSum}; ${expectsTwo}`;
export const pleads = reports({ summary: 'The task asks for the product.' });

/** A reviewer that notes each call's lens, and keeps a judge's brief. */
export const judges = (verdict) => ({
  command: `echo "\${ASHORE_LENS:-review}" >> "$SCRATCH/judge.tally"
    if [ "$ASHORE_LENS" = judge ]; then cat > "$SCRATCH/judge.1.brief"; ${reports({ verdict, summary: 'So the prompt says.' })}
    else ${reports({ verdict: 'pass' })}; fi`,
});

export const withJudge = (verdict, { agent, agents }) => ({
  agent,
  agents: { ...agents, judge: judges(verdict) },
  review: 'judge',
});

export const messageOf = (repo, revision = 'ashore/work') => repo.git('log', '-1', '--format=%B', revision);
