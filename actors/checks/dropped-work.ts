import type { Conflict } from '../../machines/comparison.js';
import type { Work } from '../../machines/values.js';
import { readBlobs } from '../git/commits.js';
import type { Git } from '../git/git.js';
import { digest } from '../names.js';
import type { Objection } from './change.js';
import { addedLines } from './read-change.js';

type Counts = Map<string, number>;

function wordsIn(text: string): Counts {
  const counts: Counts = new Map();
  for (const word of text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}

function countsIn(text: string): (word: string) => number {
  const counts = wordsIn(text);
  return (word) => counts.get(word) ?? 0;
}

/** ashore's markers name commits. A base section is there if the user's git is set to show one. */
const hunkOf = (size: number) =>
  new RegExp(
    String.raw`^<{${size}} [0-9a-f]{40}.*\r?\n([\s\S]*?)(?:^\|{${size}} .*\r?\n[\s\S]*?)?^={${size}}\r?\n([\s\S]*?)^>{${size}} [0-9a-f]{40}.*`,
    'gm',
  );

const linesOf = (text: string) => text.split('\n').flatMap((line) => line.trim() || []);

/** Spacing, quotes and a closing comma or semicolon are a formatter's to choose. */
function hasLineOf(text: string): (line: string) => boolean {
  const bare = (line: string) => line.replace(/[\s"']|[,;]$/g, '');
  const lines = new Set(linesOf(text).map(bare));
  return (line) => lines.has(bare(line));
}

/** The sides of each conflict in a file. If one side deleted the file, git leaves the other's with no markers. */
function sidesIn(marked: string): { sides: Array<{ whose: string; text: string; other: string }>; rest: string } {
  const [size = 7] =
    /^(<{3,}) [0-9a-f]{40}/m
      .exec(marked)
      ?.slice(1)
      .map(({ length }) => length) ?? [];
  const hunks = [...marked.matchAll(hunkOf(size))];
  if (hunks.length === 0) return { sides: [{ whose: 'one side', text: marked, other: '' }], rest: '' };
  const sides = hunks.flatMap(([, landed = '', own = '']) => [
    { whose: 'the branch', text: landed, other: own },
    { whose: 'this task', text: own, other: landed },
  ]);
  return { sides, rest: marked.replace(hunkOf(size), '') };
}

/**
 * The lines that one side added and that left no trace. A side is known by the words that the other lacks, so lines that
 * were combined, reformatted or moved to another file still count as kept.
 */
export function droppedFrom(marked: string, ancestor: string, resolved: string) {
  const { sides, rest } = sidesIn(marked);
  const [old, around, now] = [countsIn(ancestor), countsIn(rest), countsIn(resolved)];
  const [wasThere, isAround, isThereNow] = [hasLineOf(ancestor), hasLineOf(rest), hasLineOf(resolved)];
  return sides.flatMap(({ whose, text, other }) => {
    const [others, isOthers] = [countsIn(other), hasLineOf(other)];
    const added = linesOf(text).filter((line) => !wasThere(line) && !isOthers(line) && wordsIn(line).size > 0);
    if (added.length === 0 || added.some((line) => isThereNow(line) && !isAround(line))) return [];
    const fresh = [...wordsIn(added.join('\n'))].filter(([word, count]) => count > old(word) - around(word));
    const own = fresh.filter(([word, count]) => count > others(word));
    const kept = own.filter(([word]) => now(word) > around(word) + others(word));
    // A side that changed only case or punctuation has no words of its own.
    const isDropped = fresh.length === 0 ? linesOf(other).every(isThereNow) : kept.length * 3 < own.length;
    return isDropped ? { whose, added } : [];
  });
}

/** Finds the conflicts whose resolution keeps nothing of what one side added. */
export async function findDroppedWork(git: Git, work: Work, conflicts: Conflict[]): Promise<Objection[]> {
  if (conflicts.length === 0) return [];

  const objections = new Map<string, Objection>();
  for (const { marked, own, files: all } of conflicts) {
    const files = all.filter((file) => file !== '.' && !file.includes('\n'));
    const read = (commit: string) => readBlobs(git, files, (file) => `${commit}:${file}`);
    const [withMarkers, ancestors, resolved] = await Promise.all([read(marked), read(`${own}^`), read(work.commit)]);
    // A side's lines may have moved to another file, in the resolution or when both sides renamed this one.
    const moved = new Map<string, string[]>();
    for await (const { file, text } of addedLines(git, { base: marked, commit: work.commit }))
      moved
        .set(file, moved.get(file) ?? [])
        .get(file)
        ?.push(text);
    for (const [file, bytes] of withMarkers) {
      if (bytes.subarray(0, 8000).includes(0)) {
        const title = `${file} is binary, so the resolution of its conflict keeps one side at most`;
        objections.set(title, { title, file, extent: digest(resolved.get(file)?.toString('base64') ?? '') });
        continue;
      }
      const elsewhere = [...moved].flatMap(([path, lines]) => (files.includes(path) ? [] : lines));
      const isGone = !resolved.has(file);
      const text = [...(isGone ? resolved.values() : [resolved.get(file)]), ...elsewhere].join('\n');
      for (const { whose, added: lines } of droppedFrom(
        bytes.toString(),
        ancestors.get(file)?.toString() ?? '',
        text,
      )) {
        const title = `the conflict in ${file} was settled by dropping what ${whose} added`;
        const evidence = [objections.get(title)?.evidence ?? [], lines].flat().join('\n');
        objections.set(title, { title, file, evidence: evidence.slice(0, 2000), extent: digest(evidence) });
      }
    }
  }
  return [...objections.values()];
}
