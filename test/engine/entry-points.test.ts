import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runInNewContext } from 'node:vm';
import { expect, test } from '@jest/globals';
import { build } from 'esbuild';
import { execa } from 'execa';

const root = fileURLToPath(new URL('../..', import.meta.url));

test('importing starts nothing and prints nothing', async () => {
  // The permission model turns any write, child process or worker into an error.
  const flag = process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission';
  const source = `
    const traces = () => [process.eventNames(), Object.keys(process.env)];
    const before = JSON.stringify(traces());
    for (const name of ['ashore', 'ashore/machines', 'ashore/persistence', 'ashore/testing']) await import(name);
    const held = process.getActiveResourcesInfo().filter((kind) => !/Req|PipeWrap/.test(kind));
    if (JSON.stringify(traces()) !== before || held.length > 0) console.log(traces(), held);`;
  const flags = [flag, '--allow-fs-read=*', '--no-warnings', '--input-type=module'];
  expect(
    (await execa(process.execPath, [...flags, '-e', source], { cwd: root, all: true, extendEnv: false, env: {} })).all,
  ).toBe('');
});

test('the task machine, bundled for a browser, runs as a child where there is nothing of Node', async () => {
  const entryPoints = [join(root, 'examples/task-as-child.js')];
  const { outputFiles } = await build({ entryPoints, bundle: true, platform: 'browser', write: false });
  const lines = [];
  await new Promise((resolve) => {
    const log = (line) => lines.push(line) && !line.startsWith('attempt') && resolve();
    runInNewContext(outputFiles[0].text, { console: { log }, AbortController, setTimeout, clearTimeout });
  });
  expect(lines).toEqual([
    expect.stringMatching(/^attempt 1: Ferry service/),
    'attempt 2: Ferries sail again',
    'printed: Ferries sail again',
  ]);
});

test('the command line calls nothing in the engine that the library does not export', () => {
  const read = (path) => readFileSync(join(root, 'dist', path), 'utf8');
  const namesIn = (list) => list.split(',').map((name) => name.trim().split(' ')[0]);
  const exported = [...read('index.js').matchAll(/export \{([^}]*)\} from '\.\/(engine\/.*?)'/gs)].flatMap(
    ([, list, file]) => namesIn(list).flatMap((name) => [file, `${file} ${name}`]),
  );
  const sources = readdirSync(join(root, 'cli'), { recursive: true }).filter((file) => /^(?!page).*\.ts$/.test(file));
  const imports = /import \{([^}]*)\} from '[./]+(engine\/.*?)'|import\('[./]+(engine\/.*?)'\)/g;
  const used = sources.flatMap((source) =>
    [...read(join('cli', source.replace(/ts$/, 'js'))).matchAll(imports)].flatMap(
      ([, list, file, lazy]) => lazy ?? namesIn(list).flatMap((name) => (name ? `${file} ${name}` : [])),
    ),
  );
  expect(used).toContain('engine/run.js openRun');
  // The words of a report are shared with the engine, which writes one for a pull request. They touch no run.
  expect(used.filter((each) => !exported.includes(each) && !each.startsWith('engine/report/'))).toEqual([]);
});
