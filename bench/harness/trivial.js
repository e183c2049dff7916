import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { agent } from '../../test/driver.js';
import { peer } from './peers.js';
import { inRepoOf, verify } from './repository.js';
import { idsOf } from './shapes.js';
import { settle, timed, timedRun } from './timed.js';

// Three ways to land the same tasks, each of which adds one file.

const adds = (id) => `echo ${id} > ${id}.txt`;

async function requireFiles(repo, ref, tasks) {
  const added = (await repo.filesOn(ref)).filter((path) => /^task-\d+\.txt$/.test(path));
  const wanted = idsOf(tasks).map((id) => `${id}.txt`);
  assert.deepEqual(added.sort(), wanted.sort(), `${ref} lacks the work of some tasks.`);
}

/** `author` makes the plan's lines for the agent. */
export const withAshore = ({ files, tasks, jobs }, author = agent) =>
  inRepoOf(files, async (repo) => {
    const list = idsOf(tasks).map((id) => ({ id, prompt: `Add ${id}.txt.` }));
    const sample = await timedRun(repo, { jobs, verify, ...author(adds('$ASHORE_TASK')), tasks: list });
    await requireFiles(repo, 'ashore/work', tasks);
    return sample;
  });

const loop = (ids) => `
  for id in ${ids.join(' ')}; do
    git worktree add --quiet -b $id ../$id
    (cd ../$id; ${adds('$id')}; git add --all; git commit --quiet -m $id; ${verify})
    git merge --quiet $id
    git worktree remove ../$id
  done`;

export const withLoop = ({ files, tasks }) =>
  inRepoOf(files, async (repo) => {
    await settle(repo);
    const sample = await timed(() => repo.sh(loop(idsOf(tasks))));
    await requireFiles(repo, 'main', tasks);
    return sample;
  });

export const ralphyVersion = '4.7.2';

// ralphy leaves the commit to its agent. The prompt is the last argument, and names the task.
const stubClaude = `#!/bin/sh -e
for prompt; do :; done
id=\${prompt##*Add }
id=\${id%%.txt*}
${adds('$id')}
git add $id.txt
git commit --quiet -m $id
echo '{"type":"result","result":"Done.","usage":{"input_tokens":1,"output_tokens":1}}'
`;

export async function withRalphy({ files, tasks, jobs }) {
  const program = join(await peer('ralphy-cli', ralphyVersion), 'bin.js');
  return inRepoOf(files, async (repo) => {
    const stubs = join(repo.scratch, 'bin');
    mkdirSync(stubs);
    writeFileSync(join(stubs, 'claude'), stubClaude, { mode: 0o755 });
    const boxes = idsOf(tasks).map((id) => `- [ ] Add ${id}.txt\n`);
    await repo.commit({ 'PRD.md': boxes.join('') });
    await settle(repo);

    const args = [program, '--parallel', '--max-parallel', String(jobs), '--no-browser'];
    const env = { PATH: `${stubs}:${repo.env.PATH}`, DO_NOT_TRACK: '1' };
    const sample = await timed(() => repo.exec(process.execPath, args, { env }));
    await requireFiles(repo, 'main', tasks);
    return sample;
  });
}
