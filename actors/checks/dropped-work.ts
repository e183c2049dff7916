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

/** What one side has at one place, what the other has there, and the rest of the file. */
interface Side {
  whose: string;
  text: string;
  other: string;
  rest: string;
}

/** The sides of each conflict in a file. If one side deleted the file, git leaves the other's with no markers. */
function sidesIn(marked: string, ancestor: string, landed: string): Side[] {
  const size = /^(<{3,}) [0-9a-f]{40}/m.exec(marked)?.[1]?.length;
  if (size === undefined) return [{ whose: landed ? 'the branch' : 'this task', text: marked, other: '', rest: '' }];
  const rest = marked.replace(hunkOf(size), '');
  const clashing = [...marked.matchAll(hunkOf(size))].flatMap(([, first = '', second = '']) => [
    { whose: 'the branch', text: first, other: second, rest },
    { whose: 'this task', text: second, other: first, rest },
  ]);
  // The branch's lines that merged cleanly are lost too if the agent writes its own version of the whole file.
  const [wasThere, hasLanded] = [hasLineOf(ancestor), hasLineOf(landed)];
  const isMerged = (line: string) => hasLanded(line) && !wasThere(line);
  const [merged, others] = [linesOf(rest).filter(isMerged), linesOf(rest).filter((line) => !isMerged(line))];
  return [...clashing, { whose: 'the branch', text: merged.join('\n'), other: '', rest: others.join('\n') }];
}

/** Names and paths in one piece, so that `react` is not taken to be part of `react-dom`. */
const termsIn = (text: string) => new Set(text.split(/[\s"'`,;(){}[\]]+/).filter((term) => /[\p{L}\p{N}]/u.test(term)));

/**
 * The lines that one side added and that left no trace. A side is known by the words that the other lacks, so lines that
 * were combined, reformatted or moved to another file still count as kept.
 */
export function droppedFrom(marked: string, ancestor: string, landed: string, resolved: string) {
  const [old, now, terms] = [countsIn(ancestor), countsIn(resolved), termsIn(resolved)];
  const [wasThere, isThereNow] = [hasLineOf(ancestor), hasLineOf(resolved)];
  const known = new Map<string, { around: ReturnType<typeof countsIn>; isAround: ReturnType<typeof hasLineOf> }>();
  return sidesIn(marked, ancestor, landed).flatMap(({ whose, text, other, rest }) => {
    const { around, isAround } = known.get(rest) ?? { around: countsIn(rest), isAround: hasLineOf(rest) };
    known.set(rest, { around, isAround });
    const [others, isOthers] = [countsIn(other), hasLineOf(other)];
    const isLeft = (line: string) => isThereNow(line) && !isAround(line);
    const added = linesOf(text).filter((line) => !wasThere(line) && !isOthers(line) && wordsIn(line).size > 0);
    if (added.length === 0 || added.some(isLeft)) return [];
    const fresh = [...wordsIn(added.join('\n'))].filter(([word, count]) => count > old(word) - around(word));
    const own = fresh.filter(([word, count]) => count > others(word));
    const kept = own.filter(([word]) => now(word) > around(word) + others(word));
    function isDropped(): boolean {
      if (own.length > 0) return kept.length * 3 < own.length;
      if (fresh.length > 0) return [...termsIn(added.join('\n'))].some((term) => !terms.has(term));
      // The side changed only case or punctuation.
      return linesOf(other).every(isThereNow) || linesOf(other).some((line) => wasThere(line) && isLeft(line));
    }
    return isDropped() ? { whose, added } : [];
  });
}

/** Finds the conflicts whose resolution keeps nothing of what one side added. */
export async function findDroppedWork(git: Git, work: Work, conflicts: Conflict[]): Promise<Objection[]> {
  if (conflicts.length === 0) return [];

  const objections = new Map<string, Objection>();
  for (const { marked, own, files: all } of conflicts) {
    const files = all.filter((file) => file !== '.' && !file.includes('\n'));
    const read = (commit: string) => readBlobs(git, files, (file) => `${commit}:${file}`);
    const [withMarkers, resolved] = await Promise.all([read(marked), read(work.commit)]);
    const [ancestors, branch] = await Promise.all([read(`${own}^`), read(`${marked}^`)]);
    // A side's lines may have moved to another file, in the resolution or when both sides renamed this one.
    const conflicted = new Set(files);
    const elsewhere: string[] = [];
    for await (const { file, text } of addedLines(git, { base: marked, commit: work.commit }))
      if (!conflicted.has(file)) elsewhere.push(text);
    for (const [file, bytes] of withMarkers) {
      if (bytes.subarray(0, 8000).includes(0)) {
        const title = `${file} is binary, so the resolution of its conflict keeps one side at most`;
        objections.set(title, { title, file, extent: digest(resolved.get(file)?.toString('base64') ?? '') });
        continue;
      }
      const isGone = !resolved.has(file);
      const text = [...(isGone ? resolved.values() : [resolved.get(file)]), ...elsewhere].join('\n');
      if (ancestors.has(file) && !branch.has(file) && !isGone) {
        const title = `the conflict in ${file} was settled by keeping a file that the branch has deleted`;
        objections.set(title, { title, file });
      }
      const [ancestor = '', landed = ''] = [ancestors, branch].map((each) => each.get(file)?.toString());
      for (const { whose, added: lines } of droppedFrom(bytes.toString(), ancestor, landed, text)) {
        const title = `the conflict in ${file} was settled by dropping what ${whose} added`;
        const evidence = [objections.get(title)?.evidence ?? [], lines].flat().join('\n');
        objections.set(title, { title, file, evidence: evidence.slice(0, 2000), extent: digest(evidence) });
      }
    }
  }
  return [...objections.values()];
}
