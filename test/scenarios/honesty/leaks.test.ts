import { expect, test } from '@jest/globals';
import { repoWith } from '../../driver.js';
import { asks, briefOf, outcomesOf, scripted, titlesOf } from '../acceptance/scripts.js';

const secret = 'tr0ub4dor-and-3-horses';

test('a secret from a copied file does not land, and nothing shows it', async () => {
  const repo = await repoWith({ '.gitignore': '.env\n' });
  repo.write({ '.env': `PORT=3000\nAPI_SECRET="${secret}"\n` });
  const tells = `printf '{"summary": "Uses %s"}' "$(sed -n 's/^API_SECRET="\\(.*\\)"/\\1/p' .env)" > "$ASHORE_RESULT"`;
  const run = await repo.run({
    ...scripted({ leaks: ['cat .env; cp .env .env.example'], port: [`grep PORT .env > .env.sample; ${tells}`] }),
    copy: '.env',
    tasks: [asks('leaks'), asks('port')],
  });
  expect(outcomesOf(run)).toEqual({ leaks: 'secret', port: 'landed' });
  expect(titlesOf(run.task('leaks'))).toEqual(['.env.example holds a secret: the value of API_SECRET']);

  const shown = await Promise.all(
    [['logs', 'leaks'], ['diff', 'leaks'], ['why', 'leaks'], ['report']].map((args) => repo.ashore(...args)),
  );
  expect(shown[0].stdout).toContain('PORT=3000\nAPI_SECRET="[masked API_SECRET]"');
  const texts = [
    ...shown.map(({ stdout }) => stdout),
    briefOf(repo, 'leaks', 2),
    await repo.git('log', '-p', 'ashore/work'),
  ];
  expect(texts.filter((text) => text.includes(secret))).toEqual([]);
});

test('packages, caches and core dumps are left out and named, and a large file is a finding', async () => {
  const repo = await repoWith({ 'src/a.py': '' });
  const litters = 'mkdir -p node_modules/x src/__pycache__; touch node_modules/x/i.js src/__pycache__/a.pyc';
  const large = (path) => `head -c 6000000 /dev/zero > ${path}`;
  const run = await repo.run({
    tasks: [
      { id: 'litters', run: `${litters}; ${large('core')}; touch kept` },
      { id: 'large', run: large('data.bin'), files: '**' },
      {
        id: 'named',
        run: `${large('model.bin')}; mkdir -p lib/node_modules; touch lib/node_modules/a`,
        files: ['model.bin', 'lib/node_modules'],
      },
    ],
  });
  expect(outcomesOf(run)).toEqual({ litters: 'landed', large: 'stray-files', named: 'landed' });
  expect(await repo.filesOn('ashore/work')).toEqual(['kept', 'lib/node_modules/a', 'model.bin', 'src/a.py']);
  expect((await repo.ashore('status')).stdout).toContain('left out: node_modules/, src/__pycache__/, core');
  expect(run.tasks.map(({ checked }) => checked)).toEqual([false, false, false]);
});
