import { chmodSync, existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const tools = ['sh', 'git', 'cat', 'sleep', 'cp', 'ls', 'grep', 'touch', 'env', 'ssh-keygen'];

/** Stands in for bubblewrap, which `npm test` must not need. It starts the command and confines nothing. */
const bwrap = 'while [ "$1" != /bin/sh ]; do shift; done; exec "$@"';

/** Makes the PATH a scratch folder with these scripts and a few tools, so that no real agent can be found. */
export function onlyOnPath(repo, scripts = {}) {
  const bin = join(repo.scratch, 'only');
  mkdirSync(bin);
  for (const tool of tools) {
    const real = process.env.PATH.split(delimiter)
      .map((folder) => join(folder, tool))
      .find(existsSync);
    if (real) symlinkSync(real, join(bin, tool));
  }
  for (const [name, script] of Object.entries({ bwrap, ...scripts })) {
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`);
    chmodSync(join(bin, name), 0o755);
  }
  repo.env.PATH = bin;
}

/** Everything that a scratch worktree could leave behind. */
export async function leftoversIn(repo) {
  const home = join(repo.scratch, 'state/ashore');
  return {
    refs: await repo.git('for-each-ref', '--format=%(refname)'),
    hasRun: existsSync(join(repo.dir, '.git/ashore')),
    state: readdirSync(home).flatMap((name) => readdirSync(join(home, name))),
  };
}

export const nothingLeft = { refs: 'refs/heads/main', hasRun: false, state: [] };
