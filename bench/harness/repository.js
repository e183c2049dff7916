import { repoWith } from '../../test/driver.js';
import { atTheEnd, discard } from './cleanup.js';

/** A check that costs nothing, so that what is timed is the work around it. */
export const verify = 'test -s README.md';

export const sourceFile = (index) => `src/part-${Math.floor(index / 100)}/file-${index}.js`;

const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;

/** A commit, as `git fast-import` takes it. */
export const commitOf = ({ ref, message, files, from }) =>
  [
    `commit ${ref}\ncommitter Test <test@example.invalid> 1700000000 +0000\n${data(message)}`,
    from ? `from ${from}\n` : '',
    ...files.map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`),
  ].join('');

export const fastImport = (repo, input) => repo.exec('git', ['fast-import', '--quiet'], { stdin: 'pipe', input });

/** A repository that lasts until `repo.discard()`, or until the benchmark ends. */
export async function emptyRepo() {
  const repo = await repoWith(null);
  return Object.assign(repo, { discard: atTheEnd(() => discard(repo)) });
}

/** Packed and checked out, as a clone is: a README, and different files of about 500 bytes, 100 to a folder. */
export async function repoOf(size) {
  const repo = await emptyRepo();
  const sources = Array.from({ length: size - 1 }, (_, index) => [
    sourceFile(index),
    Array.from({ length: 16 }, (_, line) => `export const value${line} = ${index};\n`).join(''),
  ]);
  const files = [['README.md', '# A project\n'], ...sources];
  await fastImport(repo, commitOf({ ref: 'refs/heads/main', message: 'Start', files }));
  await repo.git('reset', '--quiet', '--hard');
  return repo;
}

export async function inRepoOf(size, use) {
  const repo = await repoOf(size);
  return use(repo).finally(repo.discard);
}
