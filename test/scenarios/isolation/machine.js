import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Takes bubblewrap off the repository's PATH, or puts this script in its place. */
export function withoutSandbox(repo, script) {
  const bin = join(repo.scratch, 'no-sandbox');
  mkdirSync(bin);
  const folders = repo.env.PATH.split(delimiter).filter(existsSync);
  const [holders, others] = [true, false].map((has) =>
    folders.filter((each) => existsSync(join(each, 'bwrap')) === has),
  );
  const programs = holders
    .toReversed()
    .flatMap((folder) => readdirSync(folder).map((name) => [name, join(folder, name)]));
  for (const [name, path] of new Map(programs)) if (name !== 'bwrap') symlinkSync(path, join(bin, name));
  if (script) writeFileSync(join(bin, 'bwrap'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  repo.env.PATH = [...others, bin].join(delimiter);
}

/** A plan's lines that make this script the default agent, confined as a built-in one is. */
export const confined = (command, sandbox = {}) => ({ agent: 'scripted', agents: { scripted: { command, sandbox } } });

/** What a task's jobs printed. */
export const outputOf = async (repo, task) =>
  (await repo.ashore('logs', task, '--json')).json.jobs.map(({ output }) => output).join('');

/** Gives the repository a remote in the scratch folder, and returns a way to list that remote's refs. */
export async function withOrigin(repo) {
  await repo.sh('git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git fetch -q origin');
  return () => repo.git('--git-dir=../origin.git', 'for-each-ref');
}
