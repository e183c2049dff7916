import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { cli, repoWith, touches } from '../../driver.js';

/** What is typed before the Tab key, and the line that it leaves. */
const cases = {
  'ashore reconc': 'ashore reconcile',
  'ashore why chec': 'ashore why checkout',
  'ashore run --until=ca': 'ashore run --until=cart',
  'ashore retry cart --rec': 'ashore retry cart --recheck',
  'ashore set cart ag': 'ashore set cart agent=',
  'ashore -f oth': 'ashore -f other.yaml',
  "ashore -C '../the repo' -f other.yaml logs el": "ashore -C '../the repo' -f other.yaml logs elsewhere",
  'ashore -f broken.yaml why ca': 'ashore -f broken.yaml why ca',
};

async function stage() {
  const repo = await repoWith(
    { 'other.yaml': 'tasks: [{ id: elsewhere, run: ls }]', 'broken.yaml': '[' },
    { folder: 'the repo' },
  );
  repo.plan({ tasks: [touches('cart'), touches('checkout')] });
  const bin = join(repo.scratch, 'bin');
  mkdirSync(bin);
  writeFileSync(join(bin, 'ashore'), `#!/bin/sh\nexec '${process.execPath}' '${cli}' "$@"\n`, { mode: 0o755 });
  Object.assign(repo.env, { PATH: `${bin}:${repo.env.PATH}`, TERM: 'xterm' });
  return repo;
}

/** Types each line at a real terminal, with a Tab, and then makes it a command that notes the line down. */
const typist = `
  zmodload zsh/zpty
  zpty shell "$1"
  zpty -w shell "PS1=REA''DY"
  zpty -r shell seen '*READY*'
  zpty -w shell "$2"
  zpty -r shell seen '*READY*'
  for line in "\${@:3}"; do
    zpty -wn shell "$line"$'\\t\\C-e" >> $SCRATCH/lines.tally; echo NO""TED\\C-aecho "\\r'
    zpty -r shell seen '*NOTED*READY*'
  done
  zpty -d shell`;

test.each([
  ['bash', 'bash --norc -i', 'eval "$(ashore completion bash)"'],
  ['zsh', 'zsh -f -i', 'bindkey -e; autoload -U compinit; compinit -uD; eval "$(ashore completion zsh)"'],
])('%s completes at a terminal', async (_, shell, setup) => {
  const repo = await stage();
  await repo.exec('zsh', ['-fc', typist, 'typist', shell, setup, ...Object.keys(cases)]);
  expect(repo.tally('lines').map((line) => line.trim())).toEqual(Object.values(cases));
});

test('fish completes, and says how each task stands', async () => {
  const repo = await stage();
  const script = 'ashore completion fish | source; for line in $argv; echo (complete -C $line); end';
  const { stdout } = await repo.exec('fish', ['--no-config', '-c', script, ...Object.keys(cases)], {
    stripFinalNewline: false,
  });
  const offers = stdout.split('\n').slice(0, -1);
  const lines = Object.keys(cases).map((typed, index) =>
    typed.replace(/\S+$/, (word) => offers[index].split('\t')[0] || word),
  );
  expect(lines).toEqual(Object.values(cases));
  expect(offers[1]).toBe('checkout\tpending');
});
