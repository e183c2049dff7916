import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { repoWith } from '../driver.js';
import { root } from './install.js';

test('npm pack ships nothing that an earlier build left', async () => {
  const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  manifest.scripts.build = 'mkdir -p dist && touch dist/new.js';
  const repo = await repoWith({ 'package.json': JSON.stringify(manifest), 'dist/old.js': '' });
  await repo.sh('npm pack --offline --no-update-notifier');
  expect((await repo.sh('tar -tf *.tgz')).split('\n').sort()).toEqual(['package/dist/new.js', 'package/package.json']);
});
