import { takeLock } from '../../dist/persistence/lock.js';

// Takes or releases the lock when its parent says so, and answers whether it holds it now.
let lock;
process.on('message', async ({ folder, tenure }) => {
  await lock?.release();
  lock = folder && (await takeLock(folder, tenure));
  process.send(Boolean(lock));
});
process.on('disconnect', () => process.exit());
process.send(false);
