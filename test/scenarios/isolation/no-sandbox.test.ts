import { expect, test } from '@jest/globals';
import { repoWith, touches } from '../../driver.js';
import { asks } from '../acceptance/scripts.js';
import { installClaude, succeeds } from '../agents/fake-claude.js';
import { withoutSandbox } from './machine.js';
import { testNodeRoutes } from './routes.js';

const onLinux = process.platform === 'linux' ? test : test.skip;

onLinux.each([
  ['is not installed', undefined, /apt install bubblewrap/],
  [
    'cannot start',
    'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1',
    /apparmor_restrict_unprivileged_userns=0/,
  ],
])('where bubblewrap %s, a built-in agent is refused before it is called', async (cause, script, remedy) => {
  const repo = await repoWith();
  const calls = installClaude(repo, `: > $ASHORE_TASK; ${succeeds()}`);
  repo.defaults = { verify: 'none' };
  withoutSandbox(repo, script);
  const refused = await repo.run({ agent: 'claude', tasks: [asks('a')] });
  expect(refused).toMatchObject({ exitCode: 2, error: { message: expect.stringContaining(`bubblewrap ${cause}`) } });
  expect(refused.error.remedy).toMatch(remedy);
  expect(refused.error.remedy).toContain('sandbox: off');
  expect(calls('a')).toEqual([]);

  const agents = { wrapped: { use: 'claude', wrap: 'env' }, free: { use: 'claude', sandbox: 'off' } };
  repo.plan({
    agents,
    verify: 'true',
    tasks: [asks('a', { agent: 'wrapped' }), asks('b', { agent: 'free' }), touches('c')],
  });
  const { observations } = (await repo.ashore('doctor', '--json')).json;
  expect(observations.filter(({ topic }) => topic === 'sandbox')).toMatchObject([
    { level: 'warning', remedy: expect.stringMatching(remedy) },
  ]);
  expect((await repo.run()).states()).toEqual(['landed', 'landed', 'landed']);
  expect((await repo.ashore('set', 'a', 'agent=claude')).stderr).toContain('needs a sandbox');
});

testNodeRoutes((repo) => {
  repo.defaults = { sandbox: 'off' };
});
