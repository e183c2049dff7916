import type { Work } from '../../machines/values.js';
import type { Objection } from '../checks/change.js';
import type { AddedLine } from '../checks/read-change.js';
import { readBlobs } from '../git/commits.js';
import { digest } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import { findKeys } from './keys.js';
import { absentFrom, secretsOf } from './known.js';
import { holdsMask } from './mask.js';
import type { Secret } from './values.js';

export type Leak = Secret & { file: string; line: number; what: string };

/** In characters. A large file is searched in pieces. */
const piece = 1 << 20;
const largestBinary = 5 * 1024 * 1024;
const mostLeaks = 200;

/** Collects the secrets in a change's added lines, which `take` must be given file by file. */
export async function leakFinder(ctx: RepoContext, { base, commit }: Work) {
  const secrets = await secretsOf(ctx);
  const leaks: Leak[] = [];
  let lines: AddedLine[] = [];
  let size = 0;

  async function search(): Promise<void> {
    const [taken, file] = [lines, lines[0]?.file];
    [lines, size] = [[], 0];
    if (file === undefined || leaks.length > mostLeaks) return;
    const text = taken.map((each) => each.text).join('\n');
    const lineAt = (index: number) => taken[text.slice(0, index).split('\n').length - 1]?.line ?? 1;
    const own = secrets.filter(({ value }) => text.includes(value));
    for (const secret of own)
      leaks.push({ ...secret, file, line: lineAt(text.indexOf(secret.value)), what: `the value of ${secret.name}` });
    for (const { name, value, index } of (await findKeys(file, text)).slice(0, mostLeaks)) {
      if (own.some((secret) => value.includes(secret.value))) continue;
      leaks.push({ name, value, file, line: lineAt(index), what: `a key (${name})` });
    }
    // A worker masks a secret before it sends its work here.
    const masked = ctx.jobs.isRemote && taken.find((each) => holdsMask(each.text));
    if (masked) leaks.push({ name: '', value: masked.text, file, line: masked.line, what: 'a masked secret' });
  }

  /** Without its zero bytes, UTF-16 reads as UTF-8 does. */
  async function textOfBinary(file: string): Promise<string> {
    const [size] = await ctx.git.fields([
      'ls-tree',
      '-z',
      '--format=%(objectsize)',
      commit,
      '--',
      `:(literal)${file.replace(/^\//, '')}`,
    ]);
    const blobs = await readBlobs(ctx.git, Number(size) <= largestBinary ? [file] : [], () => `${commit}:${file}`);
    return blobs.get(file)?.toString().replaceAll('\0', '') ?? '';
  }

  return {
    async take(added: AddedLine): Promise<void> {
      if (lines[0]?.file !== added.file || size > piece) await search();
      const text = added.isBinary ? await textOfBinary(added.file) : added.text;
      lines.push({ ...added, text });
      size += text.length;
    },
    async found(): Promise<Leak[]> {
      await search();
      // git searches line by line, so a key of many lines is known by its longest.
      const longestLine = (value: string) =>
        value
          .split('\n')
          .reduce((a, b) => (b.length > a.length ? b : a))
          .trim();
      const probes = leaks.map((leak) => ({ name: leak.name, value: longestLine(leak.value), leak }));
      return (await absentFrom(ctx.git, base, probes)).map(({ leak }) => leak);
    },
  };
}

/** One objection for each file. It never quotes the line. */
export function objectionsToLeaks(leaks: Leak[]): Objection[] {
  return [...new Set(leaks.map(({ file }) => file))].map((file) => {
    const own = leaks.filter((leak) => leak.file === file);
    const places = own.slice(0, 10).map(({ line, what }) => `line ${line}: ${what}`);
    return {
      title: `${file} holds a secret: ${own[0]?.what}${own.length > 1 ? `, and ${own.length - 1} more` : ''}`,
      file,
      line: own[0]?.line,
      evidence: [...places, 'Read the value from the environment, or write a placeholder.'].join('\n'),
      extent: digest(own.map(({ value }) => value)),
    };
  });
}
