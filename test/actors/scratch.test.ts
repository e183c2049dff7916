import { existsSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { removeDeadScratch, withScratchFolder } from '../../actors/scratch.js';

test("a killed process's scratch folder is removed, and a live one's is not", async () => {
  const program = `import { withScratchFolder } from '${new URL('../../dist/actors/scratch.js', import.meta.url)}';
    import { writeSync } from 'node:fs';
    await withScratchFolder(async (folder) => writeSync(1, folder) && process.kill(process.pid, 'SIGKILL'));`;
  const { stdout: left, signal } = await execa(process.execPath, ['--input-type=module', '-e', program], {
    reject: false,
  });
  expect([signal, left]).toEqual(['SIGKILL', expect.stringContaining('ashore-scratch')]);
  await withScratchFolder(async (own) => {
    removeDeadScratch();
    expect([existsSync(left), existsSync(own)]).toEqual([false, true]);
  });
});
