import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'ashore-bench');

/** The folder of this version of a package, which is installed on first use. */
export async function peer(name, version) {
  const folder = join(cache, `${name.replace('/', '-')}-${version}`);
  if (!existsSync(folder)) {
    console.error(`  installing ${name}@${version} in ${folder}`);
    mkdirSync(cache, { recursive: true });
    const partial = mkdtempSync(`${folder}.partial-`);
    try {
      await execa`npm install --prefix ${partial} --ignore-scripts --no-audit --no-fund ${name}@${version}`;
      renameSync(partial, folder);
    } finally {
      rmSync(partial, { recursive: true, force: true });
    }
  }
  return join(folder, 'node_modules', name);
}
