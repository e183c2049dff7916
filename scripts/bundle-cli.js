import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { build } from 'esbuild';
import { writeLicences } from './licences.js';

// Node takes longer to find and load the command line's 700 modules than a small run takes. So the binary is one
// file of our own code and one for each dependency, which is read only by a command that uses it. They are CommonJS,
// which loads with no round trips through the event loop. The library's entry points stay as tsc wrote them.
// Our code is not split further: an engine that runs for weeks would miss its pieces after an upgrade.

const out = 'dist/bin';
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const packageOf = (specifier) => /^(@[^/]+\/)?[^/]+/.exec(specifier)[0];
const fileOf = (specifier) => `${specifier.replace(/\W+/g, '-').replace(/^-/, '')}.cjs`;

const wanted = new Set();
const inputs = [];

/** Leaves out each of our own dependencies, and notes that it needs a file. */
const apart = (self) => ({
  name: 'apart',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, importer }) => {
      const name = packageOf(path);
      const isOurs = !importer.includes('node_modules') || name === 'zod';
      if (!(name in dependencies) || name === self || !isOurs) return undefined;
      wanted.add(path);
      return { path: `./${fileOf(path)}`, external: true };
    }),
});

/** A module that finds a file from its own address still gets that address. */
const ownAddress = {
  name: 'own-address',
  setup: (bundler) =>
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const built = JSON.stringify(`/../${relative('.', path).replace(/ts$/, 'js')}`);
      const address = `require('node:url').pathToFileURL(__dirname + ${built}).href`;
      return { contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', address), loader: 'ts' };
    }),
};

/** Half of zod is its messages in other languages, which nothing selects and every start would parse. */
const englishOnly = {
  name: 'english-only',
  setup: (bundler) => bundler.onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({ contents: '' })),
};

// A default import is given all that a CommonJS file exports.
const defaultExport =
  "if (typeof module.exports.default === 'function') module.exports = Object.assign(module.exports.default, module.exports);";

async function bundle(entry, file, plugins) {
  const { metafile } = await build({
    entryPoints: [entry],
    outfile: `${out}/${file}`,
    footer: { js: defaultExport },
    plugins,
    bundle: true,
    format: 'cjs',
    platform: 'node',
    target: 'node20',
    supported: { 'dynamic-import': false },
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: 'none',
    external: ['@temporalio/*'],
    metafile: true,
    logLevel: 'warning',
  });
  inputs.push(...Object.keys(metafile.inputs));
}

rmSync(out, { recursive: true, force: true });
await bundle('cli/main.ts', 'main.cjs', [apart(), ownAddress]);
for (const specifier of wanted) await bundle(specifier, fileOf(specifier), [apart(packageOf(specifier)), englishOnly]);
// Node 22 and later keep the code that they compile, which saves the parsing at the next start. By default they keep it
// among temporary files, where a confined job could replace it.
const launcher = `#!/usr/bin/env node
require('node:module').enableCompileCache?.(__dirname + '/.compiled');
require('./main.cjs');
`;
writeFileSync(`${out}/ashore.cjs`, launcher, { mode: 0o755 });

writeLicences(out, inputs);
