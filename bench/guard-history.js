// Replays every non-merge commit of each repository through the test guard, and prints each alarm and the rate.
import { execFileSync } from 'node:child_process';
import { findWeakenedTests } from '../dist/actors/checks/weakened-tests/guard.js';

export const settings = { repos: ['.'] };

const STATUSES = { A: 'added', D: 'deleted' };

function git(repo, args, input) {
  return execFileSync('git', ['-C', repo, ...args], { input, maxBuffer: 2 ** 30 });
}

function readBlobs(repo, blobs) {
  const output = git(repo, ['cat-file', '--batch'], blobs.map(([, id]) => `${id}\n`).join(''));
  const texts = new Map();
  let at = 0;
  for (const [path] of blobs) {
    const start = output.indexOf('\n', at) + 1;
    const [, type, size] = output.toString('utf8', at, start - 1).split(' ');
    at = size === undefined ? start : start + Number(size) + 1;
    if (type === 'blob') texts.set(path, output.toString('utf8', start, at - 1));
  }
  return texts;
}

async function replay(repo, commit) {
  const diff = git(repo, ['diff-tree', '-r', '-z', '--no-renames', '--no-commit-id', commit]).toString();
  const entries = new Map(
    Array.from(diff.matchAll(/:\d+ \d+ (\w+) (\w+) (\w)\0([^\0]+)\0/g), ([, before, after, letter, path]) => [
      path,
      { before, after, status: STATUSES[letter] ?? 'modified' },
    ]),
  );
  const read = new Set();
  const objections = await findWeakenedTests({
    files: [...entries].map(([path, { status }]) => ({ path, status })),
    async read(side, paths) {
      for (const path of paths) read.add(path);
      return readBlobs(
        repo,
        paths.map((path) => [path, entries.get(path)[side]]),
      );
    },
  });
  return { objections, read: read.size };
}

const percent = (part, whole) => `${whole === 0 ? '0.0' : ((100 * part) / whole).toFixed(1)}%`;

async function lineFor(repo) {
  // A commit without a parent has no tests to weaken, and would flatter the rate.
  const log = git(repo, ['log', '--reverse', '--no-merges', '--min-parents=1', '--format=%h %s']).toString();
  const commits = log.split('\n').filter(Boolean);
  const total = { alarmed: 0, relevant: 0, files: 0, objections: 0 };
  for (const commit of commits) {
    const { objections, read } = await replay(repo, commit.split(' ')[0]);
    total.files += read;
    total.objections += objections.length;
    if (read > 0) total.relevant++;
    if (objections.length === 0) continue;
    total.alarmed++;
    console.error(commit);
    for (const { title, evidence } of objections) {
      console.error(`  ${title}`);
      if (evidence) console.error(evidence.replace(/^/gm, '      '));
    }
  }
  return {
    work: `the test guard on the history of ${repo}`,
    ashore:
      `alarms on ${total.alarmed} of ${commits.length} commits (${percent(total.alarmed, commits.length)}); ` +
      `${total.relevant} commits had files to read; ${total.objections} objections in ${total.files} files read`,
  };
}

export async function run({ repos }) {
  const lines = [];
  for (const repo of repos) lines.push(await lineFor(repo));
  return lines;
}
