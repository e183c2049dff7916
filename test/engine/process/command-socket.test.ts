import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { sendToEngine } from '../../../engine/process/command-socket.js';
import { takeLock } from '../../../persistence/lock.js';

const root = mkdtempSync(join(tmpdir(), 'ashore-socket-'));
afterAll(() => rmSync(root, { recursive: true }));

// A deep folder is reached through a link, and the connection can close while the sender removes that link.
test('a command that an engine drops at once comes back to its sender, in a deep folder too', async () => {
  const locks = join(root, 'deep'.repeat(40));
  const notYetServing = await takeLock(locks, 'long');
  for (let tries = 0; tries < 50; tries++)
    expect(await sendToEngine(locks, { type: 'skip', task: 'a' }, () => {})).toBeUndefined();
  await notYetServing.release();
}, 30_000);
