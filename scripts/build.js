import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

// Builds dist/, unless it was built from these very files. So every test script can ask for a build, even side by side.

const { include } = JSON.parse(readFileSync('tsconfig.json', 'utf8'));
const roots = [
  ...include.filter((path) => !path.includes('*')),
  'scripts',
  'tsconfig.json',
  'package.json',
  'package-lock.json',
];
const filesAt = (path) =>
  statSync(path).isDirectory()
    ? readdirSync(path)
        .sort()
        .flatMap((name) => filesAt(join(path, name)))
    : [path];

const hash = createHash('sha1');
for (const file of roots.filter(existsSync).flatMap(filesAt)) hash.update(`${file}\0`).update(readFileSync(file));
const digest = hash.digest('hex');

const stamp = 'dist/sources.digest';
if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== digest) {
  rmSync(stamp, { force: true });
  for (const step of ['node_modules/typescript/bin/tsc', 'scripts/build-assets.js', 'scripts/bundle-cli.js']) {
    const { status } = spawnSync(process.execPath, [step], { stdio: 'inherit' });
    if (status !== 0) process.exit(status ?? 1);
  }
  writeFileSync(stamp, digest);
}
