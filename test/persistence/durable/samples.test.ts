import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { repoWith } from '../../driver.js';
import { bundle } from './samples/bundle.js';

// XSTATE_EXAMPLES names the `examples` folder of a checkout of github.com/statelyai/xstate.
const examples = process.env.XSTATE_EXAMPLES;
const driver = fileURLToPath(new URL('./samples/driver.js', import.meta.url));
const steps = 16;

/** These spawn a machine that only a function of theirs knows, so `start` is given it in `live`. */
const inlineSpawners = ['friends-list-react/src/friendsMachine.ts'];

const hasMachine = (path) =>
  /\.tsx?$/.test(path) &&
  !path.includes('node_modules') &&
  readFileSync(join(examples, path), 'utf8').includes('createMachine(');
const sources = examples ? readdirSync(examples, { recursive: true }).filter(hasMachine).sort() : [];

if (!examples) test.skip("XState's examples resume: set XSTATE_EXAMPLES to their folder", () => {});

for (const source of sources) {
  test(`${source}, killed at every step, goes as it does in XState alone`, async () => {
    const { scratch } = await repoWith(null);
    const file = join(scratch, 'sample.mjs');
    await bundle(join(examples, source), file);
    const drive = (order) => {
      const given = JSON.stringify({ file, namesLogic: inlineSpawners.includes(source), ...order });
      const { output, stderr, signal } = spawnSync(process.execPath, ['--no-warnings', driver, given], {
        encoding: 'utf8',
        timeout: 30_000,
        stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
      });
      expect({ stderr, signal }).toEqual({ stderr: '', signal: order.folder ? 'SIGKILL' : null });
      return output[3]
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
    };

    const trees = drive({ first: 0, last: steps });
    const folder = join(scratch, 'state');
    // The process after the last step only restores.
    for (let step = 0; step <= trees.length; step++) {
      const printed = drive({ folder, first: step, last: Math.min(step, trees.length - 1) });
      expect([step, ...printed]).toEqual([step, ...trees.slice(Math.max(0, step - 1), step + 1)]);
    }
  });
}
