import { repoWith, tallies } from '../../driver.js';

// A project whose one dependency is a committed archive, so that the real npm installs it without a network.

export const install = 'npm ci --offline --no-audit';

/** Commits the project. The dependency's own script runs `script`, and tallies each real install as `installs`. */
export async function addPackages(repo, { script = 'true', scripts } = {}) {
  repo.env.npm_config_update_notifier = 'false';
  const dep = { version: '1.0.0', bin: { dep: 'cli.sh' } };
  const postinstall = `${tallies('installs', 'dep')}; ${script}`;
  repo.write({
    '../package/package.json': JSON.stringify({ name: 'dep', ...dep, scripts: { postinstall } }),
    '../package/cli.sh': '#!/bin/sh\necho pristine\n',
  });
  // The archive is the same every time, so that the sweep can compare trees.
  await repo.sh(`(cd ..; touch -t 202001010000 package/*; tar -cf - package/*) | gzip -n > dep.tgz; git add dep.tgz`);
  const dependencies = { dep: 'file:dep.tgz' };
  const packages = {
    '': { dependencies },
    'node_modules/dep': { ...dep, resolved: 'file:dep.tgz', hasInstallScript: true },
  };
  await repo.commit({
    '.gitignore': 'node_modules\nbuilt\n',
    'package.json': JSON.stringify({ dependencies, scripts }),
    'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }),
  });
  return repo;
}

export const repoWithPackages = async (options, files = {}) => addPackages(await repoWith(files), options);

export const isPristine = 'test "$(node_modules/.bin/dep)" = pristine';

/** A script that begins as a real one does, so that the file system's clock has moved on since npm's last write. */
export const later = (script) => `node -e 0 && ${script}`;
