import { expect, test } from '@jest/globals';
import { repoWith, tallies } from '../../driver.js';

/** Each agent writes its own name, and each check wants one of them. */
const signs = (name, writes = `echo ${name} $ASHORE_ATTEMPT > $ASHORE_TASK`) => ({
  command: `${tallies('$ASHORE_TASK', name)}; ${writes}`,
});
const agents = { small: signs('small'), medium: signs('medium'), large: signs('large'), idle: signs('idle', 'true') };
const wants = (id, name, more = {}) => ({ id, prompt: 'Sign', verify: `grep -q ${name} ${id}`, ...more });

test('the ladder is climbed after so many attempts, or at once when a loop would end early', async () => {
  const repo = await repoWith();
  const tasks = [
    wants('patient', 'large', { attempts: 5 }),
    wants('stuck', 'medium', { agent: 'idle' }),
    wants('hopeless', 'nobody', { attempts: 9, escalate: { after: 9, to: 'large' } }),
  ];
  const run = await repo.run({ agent: 'small', agents, escalate: { after: 2, to: ['medium', 'large'] }, tasks });
  expect(repo.tally('patient')).toEqual(['small', 'small', 'medium', 'medium', 'large']);
  expect(run.task('patient')).toMatchObject({ state: 'landed', agent: 'large', agentBy: 'the ladder' });
  expect(repo.tally('stuck')).toEqual(['idle', 'medium']);
  expect(repo.tally('hopeless')).toEqual(['small', 'small', 'small', 'large', 'large', 'large']);
  expect(run.task('hopeless').reason.message).toContain('consider splitting');
});

test('retry --agent comes before a pin, a pin lasts one real attempt, and a pin can be withdrawn', async () => {
  const repo = await repoWith();
  repo.plan({ agent: 'small', agents, attempts: 2, tasks: [wants('a', 'nobody'), wants('b', 'small')] });
  await repo.ashore('set', 'b', 'agent=large');
  await repo.ashore('set', 'b', 'agent=');
  await repo.ashore('set', 'a', 'agent=medium');
  expect((await repo.status()).tasks.map(({ nextAgent }) => nextAgent)).toEqual(['medium', 'small']);
  await repo.run();
  expect([repo.tally('a'), repo.tally('b')]).toEqual([['medium', 'small'], ['small']]);

  await repo.ashore('set', 'a', 'agent=medium');
  await repo.ashore('retry', 'a', '--recheck');
  expect((await repo.run()).task('a')).toMatchObject({ state: 'blocked', attempts: 2, nextAgent: 'medium' });

  await repo.ashore('retry', 'a', '--agent', 'large');
  await repo.run();
  expect(repo.tally('a').slice(2)).toEqual(['large', 'medium']);
  const { stdout } = await repo.ashore('why', 'a');
  expect(stdout).toMatch(/by large \(chosen by \S+, by retry\)[\s\S]*by medium \(chosen by \S+, by set\)/);
});
