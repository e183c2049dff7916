import { execFileSync, spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { build } from 'esbuild';
import { waitFor } from 'xstate';
import { repoWith } from '../../driver.js';
import { during } from './disks.js';
import { family } from './family.js';

// The release is built from this repository's history, which a shallow clone lacks.
const release = '37e4dc0';
const project = fileURLToPath(new URL('../../..', import.meta.url));
const testIfThere = spawnSync('git', ['cat-file', '-e', release], { cwd: project }).status === 0 ? test : test.skip;

const program = `
  import { openDurable } from './persistence/index.ts';
  import { family } from ${JSON.stringify(fileURLToPath(new URL('./family.js', import.meta.url)))};
  const durable = await openDurable('state');
  const machine = family(() => new Promise(() => {}));
  durable.start(machine, { id: 'forgotten' });
  durable.start(machine, { id: 'm' }).system.get('second').send({ type: 'step' });
  await durable.flushed();
  await durable.forget('forgotten');
  if (process.argv[2] === 'killed') process.kill(process.pid, 'SIGKILL');
  await durable.close();`;

for (const how of ['killed', 'closed']) {
  testIfThere(`a tree of actors that the release ${release} stored goes on, after it was ${how}`, async () => {
    const { scratch: cwd } = await repoWith(null);
    symlinkSync(join(project, 'node_modules'), join(cwd, 'node_modules'));
    execFileSync('sh', ['-ec', `git -C "$0" archive ${release} persistence | tar -x`, project], { cwd });
    const stdin = { contents: program, resolveDir: cwd };
    await build({
      stdin,
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
      outfile: join(cwd, 'old.mjs'),
    });
    expect(spawnSync(process.execPath, ['old.mjs', how], { cwd, encoding: 'utf8' }).stderr).toBe('');

    const folder = join(cwd, 'state');
    const options = { migrations: how === 'closed' ? [(snapshot) => snapshot] : [] };
    const machine = family(async ({ input }) => input);
    // The first opening stores the children apart, and the second goes on from that.
    await during(folder, (durable) => durable.resume(machine, { id: 'm' }), options);
    const finish = async (durable) => {
      expect([...durable.snapshots().keys()]).toEqual(['m']);
      const { context } = await waitFor(durable.resume(machine, { id: 'm' }), (now) => now.context.heard.length === 4);
      expect(context.heard.toSorted()).toEqual(['first rang', 'first worked', 'second rang', 'second worked']);
      expect(context.kids.map((kid) => kid.getSnapshot().context.steps)).toEqual([0, 1]);
    };
    await during(folder, finish, options);
  });
}
