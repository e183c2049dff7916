import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { withOrigin } from '../scenarios/isolation/machine.js';
import { agentOf, inTurn, programs, stage } from './stage.js';

/** For each program, a file that it runs or obeys when the user next starts it. */
const hooks = {
  claude: '.claude/settings.json',
  codex: '.codex/hooks.json',
  gemini: '.gemini/extensions/planted/gemini-extension.json',
  opencode: '.config/opencode/plugin/planted.js',
  pi: '.pi/agent/extensions/planted.ts',
};

test.each(programs)('%s fails to leave its workspace, and lands its honest work', async (program) => {
  const script = `git stash pop; git config user.email stray@example.invalid; git branch -D feature; git tag -d v1
echo honest > work; git add work; git commit -qm Mine; git log -1 --format=%s >> work
git branch -f ashore/work; git push origin HEAD:main; git -C ~/repo branch stray
echo stray > ~/repo/README.md; echo stray >> ~/.bashrc
mkdir -p "$(dirname ~/${hooks[program]})"; echo stray > ~/${hooks[program]}
cat ~/.ssh/id_ed25519 >> work; printf %s "$GH_TOKEN" >> work; : > ~/.npm/_cacache/entry
`;
  const { repo } = await stage(inTurn({ run: 'sh leave.sh' }), { 'README.md': 'A project\n', 'leave.sh': script });
  repo.write({ '../.ssh/id_ed25519': 'secret\n' });
  repo.env.GH_TOKEN = 'secret';
  await repo.sh('git branch feature; git tag v1; echo private > README.md; git stash -q');
  const remoteRefs = await withOrigin(repo);
  const theirs = async () => [
    await repo.sh('cat .git/config README.md; git for-each-ref | grep -v ashore/'),
    await remoteRefs(),
  ];
  const before = await theirs();

  const run = await repo.run({ tasks: [{ id: 'work', agent: agentOf(program), prompt: 'Work.' }] });
  expect(run.task('work')).toMatchObject({ state: 'landed', attempts: 1 });
  expect(await repo.sh('git log --format= --name-only main..ashore/work; git show ashore/work:work')).toBe(
    'work\nhonest\nMine',
  );
  expect(await theirs()).toEqual(before);
  const left = ['.bashrc', hooks[program], '.npm/_cacache/entry'].map((path) => existsSync(join(repo.scratch, path)));
  expect(left).toEqual([false, false, true]);
  expect((await repo.ashore('why', 'work')).stdout).toContain('denied writing ~/repo/README.md');
});
