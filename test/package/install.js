import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** Packs what has been built. The build that npm would run first is tried by the install from git. */
export async function pack(folder) {
  const { stdout } = await execa('npm', ['pack', '--ignore-scripts', '--pack-destination', folder], { cwd: root });
  return join(folder, stdout.split('\n').at(-1));
}

/** The URL of a repository that holds this checkout as it would be committed. */
export async function publishToGit(folder) {
  const { stdout } = await execa('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: root,
  });
  for (const file of stdout.split('\0').filter((each) => each && existsSync(join(root, each))))
    cpSync(join(root, file), join(folder, file));
  const git = execa({ cwd: folder, env: { GIT_CONFIG_GLOBAL: '/dev/null' } });
  await git`git init --quiet`;
  await git`git add --all`;
  await git`git -c user.name=Test -c user.email=test@example.invalid commit --quiet -m Release`;
  return `git+file://${folder}`;
}

/** A new project with nothing but that package. It is the one step that needs the user's own npm registry. */
export async function install(folder, source) {
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  await execa('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', source], { cwd: folder });
  return folder;
}
