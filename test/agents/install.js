import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { commandOf, folderOf, pinned } from './pinned.js';

for (const [program, spec] of Object.entries(pinned)) {
  const folder = folderOf(program);
  // Written last, so that an interrupted install is done again.
  const mark = join(folder, 'installed');
  if (existsSync(mark) && existsSync(commandOf(program))) continue;

  console.log(`Installing ${spec} in ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "private": true }\n');
  await execa('npm', ['install', '--prefix', folder, '--save-exact', '--no-audit', '--no-fund', spec], {
    cwd: folder,
    stdio: 'inherit',
  });
  writeFileSync(mark, '');
}
